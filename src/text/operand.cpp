#include "text/operand.hpp"

#include "ir/scalar_meaning.hpp"
#include "text/syntax.hpp"

#include <algorithm>

namespace cuberef::text {
namespace {

using ir::Opcode;
using ir::Signature;
using ir::Value;

/// Its result has the type of its like-typed operands, so it can wait for that type with them.
bool can_wait(Opcode code) {
    const Signature signature = ir::info(code).signature;
    return signature == Signature::Same || signature == Signature::Shift || signature == Signature::Select ||
           signature == Signature::Power || code == Opcode::Abs;
}

bool needs_float(unsigned families) {
    return (families & family::integer) == 0 && (families & family::floating) != 0;
}

void append(Operand& whole, Operand part) {
    whole.has_float |= part.has_float;
    whole.has_negative |= part.has_negative;
    if (!whole.hint) whole.hint = part.hint;
    // Taking the steps over keeps a long sum linear.
    if (whole.steps.empty())
        whole.steps = std::move(part.steps);
    else
        std::ranges::move(part.steps, std::back_inserter(whole.steps));
}

} // namespace

Operand Operands::literal(Literal literal) const {
    if (literal.type) return expect_fit(tokens_, literal, *literal.type);
    Operand operand;
    operand.has_float = literal.is_float();
    operand.has_negative = literal.negative;
    operand.steps.emplace_back(std::move(literal));
    return operand;
}

Operand Operands::apply(Opcode code, std::vector<Operand> operands, ir::Location location) {
    const ir::OpInfo& op = ir::info(code);
    if (operands.size() != op.arity) return emit(code, ir::Values(operands.size()), location);
    const OperandRange range = like_typed_operands(code, operands.size());
    const auto alike = std::span(operands).subspan(range.first, range.last - range.first);

    if (can_wait(code) && std::ranges::none_of(alike, &Operand::is_typed)) {
        Operand waiting;
        waiting.has_float = needs_float(op.families);
        waiting.has_negative = code == Opcode::Neg;
        if (op.signature == Signature::Shift && operands[1].is_typed())
            waiting.hint = operands[1].value.scalar();
        for (std::size_t i = 0; i < operands.size(); ++i) {
            if (range.holds(i))
                append(waiting, std::move(operands[i]));
            else
                waiting.steps.emplace_back(settle_unlike(code, operands, i));
        }
        waiting.steps.emplace_back(Operand::Call{code, location});
        return waiting;
    }

    const Scalar type = common_type(alike, op.families);
    ir::Values values;
    for (std::size_t i = 0; i < operands.size(); ++i)
        values.push_back(range.holds(i) ? settle(operands[i], type) : settle_unlike(code, operands, i));
    return emit(code, values, location);
}

Value Operands::settle_unlike(Opcode code, std::span<const Operand> operands, std::size_t i) {
    switch (ir::info(code).signature) {
    case Signature::Select: return settle(operands[i], Scalar::Bool);
    case Signature::Shift: return settle(operands[i]);
    case Signature::Power: return settle(operands[i], Scalar::I32);
    default: return settle(operands[i], i == 1 ? Scalar::U32 : common_type(operands.first(1)));
    }
}

Value Operands::cast(const Operand& operand, Type to, ir::Location location) {
    // As in Rust, `0.1 as f64` is that f64 and not a widened f32.
    std::optional<Value> direct;
    // A literal of these types is not what a cast to them gives.
    const bool differs = to.scalar == Scalar::TF32 || packing_of(to.scalar) > 1;
    if (operand.steps.size() == 1 && !differs)
        direct = fit(std::get<Literal>(operand.steps[0]), component_of(to.scalar));
    const Value value = direct ? *direct : settle(operand);
    builder_.set_location(location);
    const Value result = builder_.cast(value, to);
    if (result != value) evaluate(Opcode::Cast, {value}, result);
    return result;
}

Value Operands::settle(const Operand& operand, Scalar type) {
    if (operand.is_typed()) return operand.value;
    const Scalar real = component_of(type);
    ir::Values stack;
    for (const Operand::Step& step : operand.steps) {
        if (const auto* literal = std::get_if<Literal>(&step)) {
            stack.push_back(expect_fit(tokens_, *literal, real));
        } else if (const auto* call = std::get_if<Operand::Call>(&step)) {
            const auto first = stack.end() - ir::info(call->code).arity;
            *first = emit(call->code, {first, stack.end()}, call->location);
            stack.erase(first + 1, stack.end());
        } else {
            stack.push_back(std::get<Value>(step));
        }
    }
    return is_complex(type) ? builder_.apply(Opcode::MakeComplex, {stack[0], ir::constant(real, 0)})
                            : stack[0];
}

Scalar Operands::common_type(std::span<const Operand> operands, unsigned families) {
    for (const Operand& operand : operands)
        if (operand.is_typed()) return operand.value.scalar();
    if (needs_float(families) || std::ranges::any_of(operands, &Operand::has_float)) return Scalar::F32;
    if (std::ranges::any_of(operands, &Operand::has_negative)) return Scalar::I32;
    for (const Operand& operand : operands)
        if (operand.hint) return *operand.hint;
    return Scalar::U32;
}

std::optional<Value> Operands::known(Value value) const {
    if (value.type.is_line() || !is_integer(value.scalar())) return std::nullopt;
    if (value.is_constant) return value;
    const auto found = known_.find(value.id());
    if (found == known_.end()) return std::nullopt;
    return ir::constant(value.scalar(), found->second);
}

Value Operands::length(u32 memory, Type view) {
    const Value result = builder_.length(memory, view);
    const ir::Memory& array = builder_.kernel().memories[memory];
    if (array.space != ir::Space::Global) known_[result.id()] = array.bytes() / view.bytes();
    return result;
}

Value Operands::emit(Opcode code, const ir::Values& operands, ir::Location location) {
    builder_.set_location(location);
    const Value result = builder_.apply(code, operands);
    evaluate(code, operands, result);
    return result;
}

void Operands::evaluate(Opcode code, const ir::Values& operands, Value result) {
    if (!ir::is_arithmetic(code) || !is_integer(result.scalar())) return;
    std::array<u64, 3> bits{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const std::optional<Value> constant = known(operands[i]);
        if (!constant) return;
        bits[i] = constant->bits();
    }
    if (const auto function =
            ir::scalar_function(ir::as_arithmetic(code), operands[0].scalar(), result.scalar()))
        known_[result.id()] = function(bits[0], bits[1], bits[2]);
}

} // namespace cuberef::text
