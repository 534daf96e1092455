#pragma once

#include "ir/asynchrony.hpp"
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

/// Takes one of the words, and gives its position among them.
u32 expect_one_of(Tokens& tokens, std::span<const std::string_view> names);
/// Takes the comma before another argument, if one follows.
bool accept_another(Tokens& tokens);

/// Parses expressions straight into ops.
class Expressions {
public:
    Expressions(Tokens& tokens, ir::Builder& builder, Scopes& scopes, Operands& operands)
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

    /// Whether the rest of the statement is a slice, which `slice` then reads.
    bool at_slice() const;
    Binding slice();
    Place place();
    ir::Value read(const Place& place);
    void write(const Place& place, ir::Value value);

    /// Reads a block's statements up to its `yield`.
    std::function<void()> statements_before_yield;

private:
    Operand short_circuit(const Operand& left, const Token& symbol, Precedence precedence);
    Operand unary();
    Operand primary();
    ir::Value construct(Type type, const Token& name);
    ir::Value length(const Token& name);
    /// Reads a call that gives nothing and has no op of that name, if `name` starts one.
    bool procedure(const Token& name);
    void print(const Token& name);
    ir::Values atomic(ir::Opcode code, const Token& name);
    std::vector<Operand> arguments();
    Type type_argument();
    ir::Value subscript(Scalar type);
    /// A name, a view or a slice, without indices.
    Place named();
    Place looked_up();
    Place viewed();
    /// Takes the indices that follow what `named` has read.
    Place indexed(Place place, bool is_view);
    void narrow(Place& place);
    /// The window of a slice, or all of an array.
    Window window_of(const Place& place);
    /// The element that is the first argument of `function`.
    Place element_argument(const Token& function);
    /// A function that reads or writes one element in a way of its own, or `free`.
    std::optional<Operand> memory_helper(const Token& name);

    std::optional<Operand> async_op(ir::Opcode code, const Token& name);
    void barrier_argument(ir::Op& op);
    /// An element, or the start of an array or slice.
    Place copy_start();
    void bulk_arguments(ir::Op& op);
    void tma_arguments(ir::Op& op);
    u32 tensor_map();

    std::optional<Operand> matrix_op(ir::Opcode code, const Token& name);
    void cmma_arguments(ir::Op& op);
    ir::Region element_function(Scalar from, Scalar to);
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
    Scopes& scopes_;
    Operands& operands_;
    unsigned depth_ = 0;
};

} // namespace cuberef::text
