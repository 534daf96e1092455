#include "text/expressions.hpp"

#include "ir/complex_contract.hpp"
#include "ir/copy.hpp"
#include "ir/tensor.hpp"
#include "text/format_string.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace cuberef::text {

using ir::Opcode;
using ir::Value;

namespace {

constexpr auto matrix_helpers =
    std::to_array<std::string_view>({"mma_row", "mma_col", "tensor_layout", "tensor_slice", "tensor_view"});
constexpr auto tensor_queries = std::to_array<std::string_view>({"rank", "shape", "stride", "coordinate"});
constexpr auto memory_helpers = std::to_array<std::string_view>(
    {"free", "read_unchecked", "write_unchecked", "workgroup_uniform_load", "workgroup_uniform_load_atomic"});

std::vector<std::string_view> function_names() {
    std::vector<std::string_view> names{"reinterpret", "buffer_len",  "print",
                                        "copy_bulk",   "unreachable", "push_validation_error"};
    std::ranges::copy(matrix_helpers, std::back_inserter(names));
    std::ranges::copy(tensor_queries, std::back_inserter(names));
    std::ranges::copy(memory_helpers, std::back_inserter(names));
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        if (is_function(static_cast<Opcode>(i))) names.push_back(ir::op_table[i].spelling);
    return names;
}

} // namespace

Operand Expressions::expression(Precedence loosest) {
    Operand left = unary();
    bool compared = false;
    for (;;) {
        const std::optional<Precedence> precedence = infix_precedence(tokens_.peek().text);
        if (!precedence || *precedence < loosest) return left;
        const Token& symbol = tokens_.next();
        if (precedence == Precedence::Comparison && std::exchange(compared, true))
            tokens_.fail(symbol.location,
                         "comparisons cannot be chained; join them with `&&`, or add brackets");

        if (precedence == Precedence::Cast) {
            left = operands_.cast(left, tokens_.expect_type(), symbol.location);
        } else if (const std::optional<Opcode> code = find_operator(symbol.text, 2)) {
            std::vector<Operand> both(2);
            both[0] = std::move(left);
            both[1] = expression(tighter(*precedence));
            left = operands_.apply(*code, std::move(both), symbol.location);
        } else {
            left = short_circuit(left, symbol, *precedence);
        }
    }
}

Operand Expressions::short_circuit(const Operand& left, const Token& symbol, Precedence precedence) {
    ir::Values complex_sides;
    const auto side = [&](const Operand& operand) {
        const Value value = operands_.settle(operand, Scalar::Bool);
        if (!is_complex(value.scalar()))
            return expect_type(value, Scalar::Bool, symbol.location, "each side of " + cite(symbol.text));
        complex_sides.push_back(value);
        return ir::boolean(false);
    };
    const bool either = precedence == Precedence::Either;
    const Value condition = side(left);
    builder_.open();
    ir::Region then = builder_.close({side(expression(tighter(precedence)))});
    ir::Region otherwise{.yields = {ir::boolean(either)}};
    if (either) std::swap(then, otherwise);
    builder_.set_location(symbol.location);
    if (!complex_sides.empty()) builder_.defer_error(ir::rejection(symbol.text, complex_sides));
    return builder_.if_(condition, std::move(then), std::move(otherwise)).front();
}

Operand Expressions::unary() {
    const Nested nested(tokens_, depth_, "brackets and unary operators");
    // A variable called `inf` hides the literal.
    if (!scopes_.find(tokens_.peek(tokens_.at("-") ? 1 : 0).text) || tokens_.at("::", 1))
        if (std::optional<Literal> literal = accept_literal(tokens_))
            return operands_.literal(std::move(*literal));

    if (const std::optional<Opcode> code = find_operator(tokens_.peek().text, 1)) {
        const ir::Location location = tokens_.next().location;
        std::vector<Operand> operand(1);
        operand[0] = unary();
        return operands_.apply(*code, std::move(operand), location);
    }

    Operand operand = primary();
    while (tokens_.at("[")) {
        const ir::Location location = tokens_.peek().location;
        operand = operands_.apply(Opcode::Extract, {operand, subscript(Scalar::U32)}, location);
    }
    if (tokens_.at("."))
        tokens_.fail(tokens_.peek().location,
                     "there are no methods or fields; write `len(a)`, not `a.len()`");
    return operand;
}

Operand Expressions::primary() {
    const Token& first = tokens_.peek();
    if (tokens_.accept("(")) {
        Operand inner = expression();
        tokens_.expect(")");
        return inner;
    }
    if (first.text == "if")
        tokens_.fail(first.location, "`if` gives no value; use `select(c, a, b)`, or assign to a `let mut`");
    if (!first.is_word() || is_keyword(first.text)) tokens_.fail_expecting("an expression");
    if (at_call()) {
        std::optional<Operand> result = call();
        if (!result) tokens_.fail(first.location, cite(first.text) + " gives no value");
        return std::move(*result);
    }
    const std::optional<ir::Builtin> builtin = find_builtin(first.text);
    if (!builtin || scopes_.find(first.text)) return read(place());
    builder_.set_location(tokens_.next().location);
    return builder_.builtin(*builtin);
}

Value Expressions::constant(Scalar type, std::string_view role, Precedence loosest) {
    const ir::Location location = tokens_.peek().location;
    builder_.open();
    const std::optional<Value> value = operands_.known(operands_.settle(expression(loosest), type));
    builder_.close();
    if (!value) tokens_.fail(location, fmt::format("{} must be a constant integer", role));
    return *value;
}

Value Expressions::expect_type(Value value, Type type, ir::Location location, std::string_view role) {
    if (value.type != type && value.type != type.scalar)
        tokens_.fail(location,
                     fmt::format("{} must be {}, not {}", role, to_string(type), to_string(value.type)));
    builder_.set_location(location);
    return builder_.splat(value, type.lanes);
}

bool Expressions::at_call() const {
    return tokens_.peek().is_word() &&
           (tokens_.at("(", 1) || (tokens_.at("reinterpret") && tokens_.at("::", 1)));
}

std::optional<Operand> Expressions::call() {
    const Token& name = tokens_.next();
    if (name.text == "reinterpret") {
        const Type type = type_argument();
        const std::vector<Operand> given = arguments();
        if (given.size() != 1)
            tokens_.fail(name.location, fmt::format("`reinterpret` takes 1 operand, not {}", given.size()));
        const Value value = operands_.settle(given[0]);
        builder_.set_location(name.location);
        return builder_.reinterpret(value, type);
    }
    if (const std::optional<Type> type = parse_type(name.text)) return construct(*type, name);
    if (std::ranges::contains(matrix_helpers, name.text)) return matrix_helper(name);
    if (std::ranges::contains(tensor_queries, name.text)) return tensor_query(name);
    if (std::ranges::contains(memory_helpers, name.text)) return memory_helper(name);
    if (name.text == "buffer_len") return length(name);
    if (procedure(name)) return std::nullopt;

    const std::optional<Opcode> code = find_function(name.text);
    if (!code)
        tokens_.fail(name.location, fmt::format("unknown function {}{}", cite(name.text),
                                                suggestion(name.text, function_names())));
    if (code == Opcode::Length) return length(name);
    if (ir::info(*code).signature == ir::Signature::Matrix) return matrix_op(*code, name);
    if (ir::is_async_op(*code)) return async_op(*code, name);
    if (ir::is_atomic(*code)) {
        const ir::Values old = atomic(*code, name);
        return old.empty() ? std::optional<Operand>() : old[0];
    }
    std::vector<Operand> given = arguments();
    if (ir::info(*code).signature != ir::Signature::Sync)
        return operands_.apply(*code, std::move(given), name.location);
    builder_.set_location(name.location);
    builder_.append({.code = *code, .operands = ir::Values(given.size())});
    return std::nullopt;
}

Value Expressions::construct(Type type, const Token& name) {
    const std::vector<Operand> given = arguments();
    const bool from_parts = is_complex(type.scalar) && !type.is_line() && given.size() == 2;
    if (!from_parts && given.size() != 1 && given.size() != type.lanes)
        tokens_.fail(name.location,
                     fmt::format("{} is built from {} value{}, not {}", name.text,
                                 type.is_line()            ? fmt::format("1 or {}", type.lanes)
                                 : is_complex(type.scalar) ? "2"
                                                           : "1",
                                 type.is_line() || is_complex(type.scalar) ? "s" : "", given.size()));
    const Scalar part = from_parts ? component_of(type.scalar) : type.scalar;
    const std::string role = fmt::format("each {} of {}", from_parts ? "part" : "lane", name.text);
    builder_.set_location(name.location);
    ir::Values values;
    for (const Operand& operand : given)
        values.push_back(expect_type(operands_.settle(operand, part), part, name.location, role));
    if (values.size() == 1) return builder_.splat(values[0], type.lanes);
    return builder_.apply(from_parts ? Opcode::MakeComplex : Opcode::MakeLine, std::move(values));
}

Value Expressions::length(const Token& name) {
    tokens_.expect("(");
    const bool is_view = tokens_.at("::", 1);
    const Place whole = named();
    tokens_.accept(",");
    tokens_.expect(")");
    builder_.set_location(name.location);
    if (whole.binding.kind != Binding::Kind::Memory) {
        if (name.text != "len") tokens_.fail(whole.name.location, cite(name.text) + " takes an array");
        return ir::constant(builder_.kernel().address, whole.type.lanes);
    }
    if (whole.binding.window) return whole.binding.window->length;
    if (const ir::Memory& memory = builder_.kernel().memories[whole.binding.target];
        memory.holds == ir::Holds::Barriers)
        return ir::constant(Scalar::U32, memory.length);
    if (name.text == "len" && !is_view && ir::is_tensor(builder_.kernel(), whole.binding.target))
        return tensor_length(whole.binding.target);
    return operands_.length(whole.binding.target, whole.type);
}

bool Expressions::procedure(const Token& name) {
    if (name.text == "print") {
        print(name);
        return true;
    }
    const auto closing = [&] {
        tokens_.accept(",");
        tokens_.expect(")");
        builder_.set_location(name.location);
    };
    if (name.text == "copy_bulk") {
        ir::Op call;
        tokens_.expect("(");
        bulk_arguments(call);
        closing();
        ir::emit_copy_bulk(builder_, call);
    } else if (name.text == "push_validation_error") {
        tokens_.expect("(");
        const std::string cause = expect_format(tokens_);
        closing();
        builder_.defer_error(cause);
    } else if (name.text == "unreachable") {
        tokens_.expect("(");
        closing();
        builder_.statement(Opcode::Return);
    } else {
        return false;
    }
    return true;
}

void Expressions::print(const Token& name) {
    tokens_.expect("(");
    std::string format = expect_format(tokens_);
    if (!tokens_.at(")")) tokens_.expect(",");
    ir::Values values;
    tokens_.list(")", [&] { values.push_back(operands_.settle(expression())); });
    builder_.set_location(name.location);
    builder_.print(std::move(format), std::move(values));
}

ir::Values Expressions::atomic(Opcode code, const Token& name) {
    tokens_.expect("(");
    const Place cell = element_argument(name);
    ir::Values operands{cell.index};
    if (!tokens_.at(")")) tokens_.expect(",");
    tokens_.list(")", [&] { operands.push_back(meeting(cell.type.scalar)); });
    builder_.set_location(name.location);
    return builder_.atomic(code, cell.binding.target, std::move(operands), cell.type);
}

std::vector<Operand> Expressions::arguments() {
    std::vector<Operand> given;
    tokens_.expect("(");
    tokens_.list(")", [&] { given.push_back(expression()); });
    return given;
}

Type Expressions::type_argument() {
    tokens_.expect("::");
    tokens_.expect("<");
    const Type type = tokens_.expect_type();
    tokens_.expect(">");
    return type;
}

Value Expressions::subscript(Scalar type) {
    tokens_.expect("[");
    const Value index = meeting(type);
    tokens_.expect("]");
    return index;
}

} // namespace cuberef::text
