#include "text/expression_printer.hpp"

#include "ir/asynchrony.hpp"
#include "ir/matrix.hpp"
#include "ir/tensor.hpp"
#include "text/literal.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::text {

using ir::Opcode;
using ir::Signature;
using ir::Value;

std::string ExpressionPrinter::value(Value value, std::optional<Scalar> met, Precedence loosest) const {
    Phrase written;
    if (value.is_constant)
        written = {spell(value, met != value.scalar()), Precedence::Unary};
    else if (const ir::Op* op = inlining_.inlined(value))
        written = phrase(*op);
    else
        written = {names_.of(value)};
    return written.precedence < loosest ? "(" + written.text + ")" : written.text;
}

std::string ExpressionPrinter::alone(Value given) const {
    return value(given, is_float(given.scalar()) ? Scalar::F32 : Scalar::U32);
}

std::string ExpressionPrinter::zero(Type type) const {
    if (!type.is_line() && !is_complex(type.scalar)) return alone(ir::constant(type.scalar, 0));
    return fmt::format("{}({})", to_string(type), typed(ir::constant(component_of(type.scalar), 0)));
}

std::string ExpressionPrinter::element(const ir::Op& op) const {
    return fmt::format("{}[{}]", array(op.target, op.type), value(op.operands[0], kernel_.address));
}

std::string ExpressionPrinter::stored(const ir::Op& op) const {
    const Value first = op.operands[1];
    const bool narrows = first.scalar() != op.type.scalar;
    const std::string conversion = narrows ? " as " + to_string(op.type) : "";
    if (op.operands.size() > 2)
        return construction(op.type.with(first.scalar()), std::span(op.operands).subspan(1)) + conversion;
    return narrows ? value(first, {}, Precedence::Cast) + conversion : typed(first);
}

ExpressionPrinter::Phrase ExpressionPrinter::phrase(const ir::Op& op) const {
    const ir::Values& operands = op.operands;
    if (const ir::Region* second = inlining_.short_circuit(op)) {
        const bool either = second == &op.regions[1];
        const Precedence precedence = either ? Precedence::Either : Precedence::Both;
        return {fmt::format("{} {} {}", value(operands[0], {}, precedence), either ? "||" : "&&",
                            value(second->yields[0], {}, tighter(precedence))),
                precedence};
    }
    if (ir::is_load(op.code)) return load(op);
    if (ir::is_atomic(op.code) && !op.results.empty() && op.result().type != op.type &&
        inlining_.is_used(op.result()))
        return {fmt::format("{} as {}", operation(op).text, to_string(op.result().type)), Precedence::Cast};
    if (ir::is_matrix_op(op.code))
        return {fmt::format("{}({})", ir::info(op.code).spelling, matrix_arguments(op))};
    if (ir::is_async_op(op.code))
        return {fmt::format("{}({})", ir::info(op.code).spelling, fmt::join(async_arguments(op), ", "))};
    if (op.code == Opcode::MakeComplex && !op.result().type.is_line())
        return {construction(op.result().type, operands)};

    switch (op.code) {
    case Opcode::Builtin: return {std::string(ir::builtin_names[op.target])};
    case Opcode::Length:
        return {fmt::format("{}({})", ir::is_tensor(kernel_, op.target) ? "buffer_len" : "len",
                            array(op.target, op.type))};
    case Opcode::Get: return {names_.variable(op.target)};
    case Opcode::Cast:
        return {fmt::format("{} as {}", value(operands[0], {}, Precedence::Cast), to_string(op.type)),
                Precedence::Cast};
    case Opcode::Reinterpret:
        return {fmt::format("reinterpret::<{}>({})", to_string(op.type), value(operands[0], {}))};
    case Opcode::Splat:
    case Opcode::MakeLine: return {construction(op.result().type, operands)};
    case Opcode::Extract: {
        const std::string whole = value(operands[0], {}, Precedence::Atom);
        const bool bracket = !operands[0].type.is_line() && !whole.ends_with(')');
        return {fmt::format("{}[{}]", bracket ? "(" + whole + ")" : whole, typed(operands[1]))};
    }
    default: return operation(op);
    }
}

/// An operator or function of the op table.
ExpressionPrinter::Phrase ExpressionPrinter::operation(const ir::Op& op) const {
    const std::string spelling(ir::info(op.code).spelling);
    if (is_function(op.code)) {
        std::string text = spelling + "(";
        for (std::size_t i = 0; i < op.operands.size(); ++i)
            text += (i > 0 ? ", " : "") + operand(op, i, Precedence::Either);
        return {text + ")"};
    }
    const std::optional<Precedence> precedence = infix_precedence(spelling);
    // Brackets keep `-(1)` an op, where `-1` is a constant.
    if (op.operands.size() == 1 || !precedence)
        return {spelling + operand(op, 0, Precedence::Atom), Precedence::Unary};

    // Rust needs fewer brackets around bitwise operators than a reader does.
    const bool bitwise = *precedence >= Precedence::BitOr && *precedence <= Precedence::Shift;
    const Precedence right = bitwise ? Precedence::Cast : std::max(tighter(*precedence), Precedence::Shift);
    const ir::Op* first = inlining_.inlined(op.operands[0]);
    const bool chains =
        precedence != Precedence::Comparison && (!bitwise || (first && first->code == op.code));
    return {fmt::format("{} {} {}", operand(op, 0, chains ? *precedence : right), spelling,
                        operand(op, 1, right)),
            *precedence};
}

ExpressionPrinter::Phrase ExpressionPrinter::load(const ir::Op& op) const {
    std::string text = inlining_.reads_scalar_parameter(op) ? names_.memory(op.target) : element(op);
    if (op.unchecked) text = fmt::format("read_unchecked({})", text);
    const Scalar held = op.result().scalar();
    if (held == op.type.scalar) return {text};
    return {fmt::format("{} as {}", text, to_string(op.type.with(held))), Precedence::Cast};
}

std::string ExpressionPrinter::operand(const ir::Op& op, std::size_t i, Precedence loosest) const {
    const Value given = op.operands[i];
    if (ir::is_atomic(op.code)) {
        if (i == 0) return element(op);
        if (given.type == op.type) return typed(given);
        return fmt::format("{} as {}", value(given, {}, Precedence::Cast), to_string(op.type));
    }

    const OperandRange range = like_typed_operands(op.code, op.operands.size());
    bool takes_type = true;
    if (i == range.first)
        takes_type = !std::all_of(op.operands.begin() + range.first, op.operands.begin() + range.last,
                                  std::mem_fn(&Value::is_constant));
    else if (ir::info(op.code).signature == Signature::Shift)
        takes_type = given.bits() <= bit_width(given.scalar());
    return value(given, takes_type ? std::optional(given.scalar()) : std::nullopt, loosest);
}

std::string ExpressionPrinter::construction(Type type, std::span<const Value> parts) const {
    std::string text = to_string(type) + "(";
    for (std::size_t i = 0; i < parts.size(); ++i)
        text += (i > 0 ? ", " : "") + typed(parts[i]);
    return text + ")";
}

std::string ExpressionPrinter::matrix_arguments(const ir::Op& op) const {
    const ir::Values& operands = op.operands;
    if (ir::is_mma(op.code)) {
        std::string text;
        for (const Value given : operands)
            text += (text.empty() ? "" : ", ") + alone(given);
        return text;
    }
    if (!ir::is_cmma(op.code)) return fmt::format("{}, {}", element(op), typed(operands[1]));
    const std::string& target = names_.fragment(op.target);
    const auto source = [&](std::size_t i) { return names_.fragment(operands[i].bits()); };
    if (op.code == Opcode::CmmaFill) return fmt::format("{}, {}", target, typed(operands[0]));
    if (op.code == Opcode::CmmaCast) return fmt::format("{}, {}", target, source(0));
    if (op.code == Opcode::CmmaExecute)
        return fmt::format("{}, {}, {}, {}", source(0), source(1), source(2), target);
    return fmt::format("{}, {}[{}], {}, {}", target, array(static_cast<u32>(operands[0].bits()), op.type),
                       value(operands[1], kernel_.address), value(operands[2], kernel_.address),
                       operands[2].type.is_line() ? typed(operands[3])
                                                  : std::string(ir::layout_names[operands[3].bits()]));
}

std::vector<std::string> ExpressionPrinter::async_arguments(const ir::Op& op) const {
    const auto start = [&](ir::Start at) {
        return fmt::format("{}[{}]", array(at.memory, op.type), value(at.index, kernel_.address));
    };
    std::vector<std::string> texts;
    std::span<const Value> numbers = op.operands;
    if (ir::takes_barrier(op.code)) {
        texts.push_back(fmt::format("{}[{}]", names_.memory(op.target), typed(numbers[0])));
        numbers = numbers.subspan(1);
    }
    if (ir::is_bulk_copy(op.code)) {
        const ir::BulkCopy copy = ir::bulk_copy_of(op);
        texts.insert(texts.end(),
                     {start(copy.source), start(copy.destination), value(copy.count, kernel_.address)});
        if (copy.available != copy.count) texts.push_back(value(copy.available, kernel_.address));
        return texts;
    }
    if (ir::is_tma_copy(op.code)) {
        const ir::TmaCopy copy = ir::tma_copy_of(op);
        texts.insert(texts.end(), {names_.memory(copy.map), start(copy.tile)});
        if (op.code == Opcode::TmaStore) std::swap(texts[0], texts[1]);
        numbers = numbers.last(copy.coordinates.size() + copy.offsets.size());
    }
    for (const Value number : numbers)
        texts.push_back(typed(number));
    return texts;
}

std::string ExpressionPrinter::array(u32 number, Type as) const {
    const ir::Memory& memory = kernel_.memories[number];
    const std::string& name = names_.memory(number);
    if (as == memory.element && memory.space != ir::Space::Argument) return name;
    return fmt::format("view::<{}>({})", to_string(as), name);
}

} // namespace cuberef::text
