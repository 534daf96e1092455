// The part of `Expressions` that reads matrices and the calls that take them.

#include "ir/matrix.hpp"
#include "ir/tensor_addressing.hpp"
#include "text/expressions.hpp"

#include <cuberef/clamp_mode.hpp>

#include <algorithm>

namespace cuberef::text {

using ir::Opcode;
using ir::Value;

namespace {

Value word(u64 value) {
    return ir::constant(Scalar::U32, value);
}

Scalar expect_scalar(Tokens& tokens) {
    const ir::Location location = tokens.peek().location;
    const Type type = tokens.expect_type();
    if (type.is_line()) tokens.fail(location, "a matrix's element cannot be a line");
    return type.scalar;
}

} // namespace

u32 expect_one_of(Tokens& tokens, std::span<const std::string_view> names) {
    std::string choices;
    for (u32 i = 0; i < names.size(); ++i) {
        if (tokens.accept(names[i])) return i;
        if (i > 0) choices += i + 1 == names.size() ? " or " : ", ";
        choices += cite(names[i]);
    }
    tokens.fail_expecting(choices);
}

bool accept_another(Tokens& tokens) {
    return tokens.accept(",") && !tokens.at(")");
}

ir::Fragment Expressions::fragment_type() {
    ir::Fragment fragment;
    fragment.role = static_cast<ir::MatrixRole>(expect_one_of(tokens_, ir::role_names));
    tokens_.expect("<");
    fragment.element = expect_scalar(tokens_);
    for (u32* extent : {&fragment.shape.m, &fragment.shape.n, &fragment.shape.k}) {
        tokens_.expect(",");
        const u64 given = constant(Scalar::U32, "each of m, n and k", Precedence::Sum).bits();
        *extent = static_cast<u32>(std::min<u64>(given, ~u32{0}));
    }
    if (tokens_.accept(",") && !tokens_.at(">"))
        fragment.scope = static_cast<ir::MatrixScope>(expect_one_of(tokens_, ir::scope_names));
    tokens_.accept(",");
    tokens_.expect(">");
    return fragment;
}

u32 Expressions::fragment() {
    const Binding* binding = scopes_.find(tokens_.peek().text);
    if (!binding || binding->kind != Binding::Kind::Fragment)
        tokens_.fail_expecting("the name of a `matrix`");
    tokens_.next();
    return binding->target;
}

Place Expressions::matrix_start() {
    const ir::Location location = tokens_.peek().location;
    const bool is_view = tokens_.at("::", 1);
    Place start = named();
    if (start.binding.window && !tokens_.at("["))
        start.index = start.binding.window->offset;
    else
        start = indexed(start, is_view);
    if (start.binding.kind != Binding::Kind::Memory || start.lane)
        tokens_.fail(location, "expected the element of an array at which the data starts, such as `a[i]`");
    return start;
}

Value Expressions::next_argument(Scalar type) {
    tokens_.expect(",");
    return meeting(type);
}

ir::Region Expressions::element_function(Scalar from, Scalar to) {
    const std::size_t mark = scopes_.enter();
    const ir::Values arguments = builder_.open({Scalar::U32, Scalar::U32, from});
    for (const Value argument : arguments) {
        tokens_.expect(argument == arguments[0] ? "|" : ",");
        const Token& name = tokens_.expect_name();
        builder_.kernel().value_names.emplace(argument.id(), name.text);
        scopes_.bind(name.text, {.value = argument});
    }
    tokens_.expect("|");
    const bool is_block = tokens_.accept("{");
    if (is_block) statements_before_yield();
    const Value result = meeting(to);
    if (is_block) {
        tokens_.accept(";");
        tokens_.expect("}");
    }
    scopes_.leave(mark);
    return builder_.close({result});
}

void Expressions::cmma_arguments(ir::Op& op) {
    if (op.code == Opcode::CmmaExecute) {
        for (int i = 0; i < 3; ++i) {
            op.operands.push_back(word(fragment()));
            tokens_.expect(",");
        }
        op.target = fragment();
        return;
    }
    op.target = fragment();
    tokens_.expect(",");
    if (op.code == Opcode::CmmaFill)
        return op.operands.push_back(meeting(builder_.kernel().fragments[op.target].element));
    if (op.code == Opcode::CmmaCast) return op.operands.push_back(word(fragment()));
    if (op.code == Opcode::CmmaMap) {
        const u32 source = fragment();
        const std::vector<ir::Fragment>& fragments = builder_.kernel().fragments;
        tokens_.expect(",");
        op.operands = {word(source)};
        return op.regions.push_back(
            element_function(fragments[source].element, fragments[op.target].element));
    }

    const Place start = matrix_start();
    const Value spacing = next_argument(builder_.kernel().address);
    op.type = start.type;
    op.operands = {word(start.binding.target), start.index, spacing};
    if (spacing.type.is_line())
        return op.operands.push_back(accept_another(tokens_) ? meeting(Scalar::U32)
                                                             : ir::plain_view(builder_, spacing));
    tokens_.expect(",");
    op.operands.push_back(word(expect_one_of(tokens_, ir::layout_names)));
}

std::optional<Operand> Expressions::matrix_op(Opcode code, const Token& name) {
    ir::Op op{.code = code};
    tokens_.expect("(");
    if (ir::is_cmma(code)) {
        cmma_arguments(op);
    } else if (ir::is_mma(code)) {
        do
            op.operands.push_back(operands_.settle(expression()));
        while (accept_another(tokens_));
    } else {
        const Place start = matrix_start();
        const bool loads = code == Opcode::LoadMatrix || code == Opcode::LoadMatrixTransposed;
        tokens_.expect(",");
        op.type = start.type;
        op.target = start.binding.target;
        op.operands = {start.index,
                       loads ? constant(Scalar::U32, "the number of tiles") : meeting(start.type.scalar)};
    }
    tokens_.accept(",");
    tokens_.expect(")");
    builder_.set_location(name.location);
    const ir::Values results = builder_.append(std::move(op));
    return results.empty() ? std::optional<Operand>() : results[0];
}

Value Expressions::mma_index(const Token& name) {
    const auto role = static_cast<ir::MatrixRole>(expect_one_of(tokens_, ir::role_names));
    tokens_.expect(",");
    const Scalar element = expect_scalar(tokens_);
    const Value unit = expect_type(next_argument(Scalar::U32), Scalar::U32, name.location, "the unit");
    const Value entry = expect_type(next_argument(Scalar::U32), Scalar::U32, name.location, "the entry");
    const auto [row, column] = ir::mma_position(builder_, role, element, unit, entry);
    return name.text == "mma_row" ? row : column;
}

Value Expressions::tensor_layout(const Token& name) {
    const auto at_mode = [&] {
        return std::ranges::contains(ir::clamp_names, tokens_.peek().text) &&
               !scopes_.find(tokens_.peek().text);
    };
    const Value shape = meeting(Scalar::U32);
    std::optional<Value> strides;
    bool more = accept_another(tokens_);
    if (more && !at_mode()) {
        strides = meeting(Scalar::U32);
        more = accept_another(tokens_);
    }
    constexpr auto constant_mode = static_cast<u32>(ClampMode::Constant);
    const u32 mode = more ? expect_one_of(tokens_, ir::clamp_names) : constant_mode;
    Value fill = word(0);
    if (more && mode == constant_mode) {
        tokens_.expect("(");
        fill = meeting(Scalar::U32);
        tokens_.expect(")");
    }
    builder_.set_location(name.location);
    return ir::tensor_layout(builder_, shape, strides, mode, fill);
}

Value Expressions::matrix_helper(const Token& name) {
    tokens_.expect("(");
    Value result;
    if (name.text == "tensor_layout") {
        result = tensor_layout(name);
    } else if (name.text == "tensor_slice") {
        const ir::Values given{meeting(Scalar::U32), next_argument(Scalar::I32), next_argument(Scalar::U32)};
        builder_.set_location(name.location);
        result = ir::tensor_slice(builder_, given[0], given[1], given[2]);
    } else if (name.text == "tensor_view") {
        std::vector<u64> order;
        do
            order.push_back(constant(Scalar::U32, "an axis").bits());
        while (accept_another(tokens_));
        builder_.set_location(name.location);
        result = ir::tensor_view(builder_, order);
    } else {
        result = mma_index(name);
    }
    tokens_.accept(",");
    tokens_.expect(")");
    return result;
}

} // namespace cuberef::text
