#pragma once

#include "ir/builder.hpp"

namespace cuberef::passes {

/// Emits arithmetic on core types in its simplest form. Every rule gives the same bits for all operands.
class Identities {
public:
    explicit Identities(ir::Builder& builder) : builder_(builder) {}

    /// The op's result, which is a constant or an existing value where that will do.
    ir::Value emit(ir::Opcode code, ir::Values operands, Scalar result);

private:
    struct Definition {
        ir::Opcode code = ir::Opcode::Get;
        ir::Value a;
        ir::Value b;
    };
    using Rewritten = std::optional<ir::Value>;

    Definition definition(ir::Value value) const;
    /// The definition, if it is `code` with a constant on the right.
    std::optional<Definition> with_constant(ir::Opcode code, ir::Value value) const;
    ir::Value binary(ir::Opcode code, ir::Value a, ir::Value b) { return emit(code, {a, b}, a.scalar()); }

    Rewritten simplify(ir::Opcode code, const ir::Values& x, Scalar result);
    Rewritten sum(ir::Value a, ir::Value b);
    Rewritten product(ir::Value a, ir::Value b);
    Rewritten quotient(ir::Opcode code, ir::Value a, ir::Value b);
    Rewritten bitwise(ir::Opcode code, ir::Value a, ir::Value b);
    Rewritten negation(ir::Value a);
    Rewritten choice(ir::Value condition, ir::Value a, ir::Value b);
    Rewritten conversion(ir::Opcode code, ir::Value a, Scalar to);

    ir::Builder& builder_;
    std::vector<Definition> definitions_;
};

} // namespace cuberef::passes
