#pragma once

#include "text/operand.hpp"
#include "text/scopes.hpp"
#include "text/syntax.hpp"

namespace cuberef::text {

/// Something that has a name, with its indices evaluated: `x`, `v[k]`, `a[i]` or `a[i][k]`.
struct Place {
    Token name;
    Binding binding;
    /// Of the value, variable or element, before any lane is taken.
    Type type;
    /// Of a memory's element.
    ir::Value index{};
    std::optional<ir::Value> lane{};
};

/// Parses expressions straight into ops.
class Expressions {
public:
    Expressions(Tokens& tokens, ir::Builder& builder, const Scopes& scopes, Operands& operands)
        : tokens_(tokens), builder_(builder), scopes_(scopes), operands_(operands) {}

    /// Stops before an operator looser than `loosest`.
    Operand expression(Precedence loosest = Precedence::Either);
    /// An expression whose literals take `type`. The caller checks the type of any other.
    ir::Value meeting(Scalar type) { return operands_.settle(expression(), type); }
    /// An integer known while parsing, which leaves no op behind.
    ir::Value constant(Scalar type, std::string_view role, Precedence loosest = Precedence::Either);
    /// Fails unless `value` has `type`, or is a scalar to broadcast to it.
    ir::Value expect_type(ir::Value value, Type type, ir::Location location, std::string_view role);

    bool at_call() const;
    /// Empty for a function that gives nothing.
    std::optional<Operand> call();

    /// `A<f16, 16, 16, 16>`.
    ir::Fragment fragment_type();

    Place place();
    ir::Value read(const Place& place);
    void write(const Place& place, ir::Value value);

private:
    Operand short_circuit(const Operand& left, const Token& symbol, Precedence precedence);
    Operand unary();
    Operand primary();
    ir::Value construct(Type type, const Token& name);
    ir::Value length(const Token& name);
    void print(const Token& name);
    ir::Values atomic(ir::Opcode code, const Token& name);
    std::vector<Operand> arguments();
    Type type_argument();
    ir::Value subscript(Scalar type);
    /// A name or a view, without indices.
    Place named();
    void write_lane(const Place& place, ir::Value lane, ir::Value value);

    std::optional<Operand> matrix_op(ir::Opcode code, const Token& name);
    void cmma_arguments(ir::Op& op);
    u32 fragment();
    Place matrix_start();
    /// Takes a comma first.
    ir::Value next_argument(Scalar type);
    /// A function that has no op of its own: an mma's row or column, or a tensor layout or view.
    ir::Value matrix_helper(const Token& name);
    ir::Value mma_index(const Token& name);
    ir::Value tensor_layout(const Token& name);

    /// `rank`, `shape`, `stride` or `coordinate`.
    ir::Value tensor_query(const Token& name);
    /// The product of the shape, in lines.
    ir::Value tensor_length(u32 tensor);

    Tokens& tokens_;
    ir::Builder& builder_;
    const Scopes& scopes_;
    Operands& operands_;
    unsigned depth_ = 0;
};

} // namespace cuberef::text
