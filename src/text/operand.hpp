#pragma once

#include "ir/builder.hpp"
#include "text/literal.hpp"

#include <span>
#include <variant>

namespace cuberef::text {

/// An expression's result. One made of literals has no type yet: its ops are pure, so they wait, in
/// postfix order, until it meets one.
struct Operand {
    struct Call {
        ir::Opcode code;
        ir::Location location;
    };
    using Step = std::variant<ir::Value, Literal, Call>;

    Operand() = default;
    Operand(ir::Value typed) : value(typed) {}

    bool is_typed() const { return steps.empty(); }

    ir::Value value;
    std::vector<Step> steps;
    /// These choose the type of an operand that meets none.
    bool has_float = false;
    bool has_negative = false;
    /// The type of `n` in `1 << n`.
    std::optional<Scalar> hint;
};

/// Gives literals their types as ops are applied to them.
class Operands {
public:
    Operands(const Tokens& tokens, ir::Builder& builder) : tokens_(tokens), builder_(builder) {}

    Operand literal(Literal literal) const;
    Operand apply(ir::Opcode code, std::vector<Operand> operands, ir::Location location);
    ir::Value cast(const Operand& operand, Type to, ir::Location location);

    /// A typed operand stays as it is.
    ir::Value settle(const Operand& operand, Scalar type);
    /// The same for one that meets nothing.
    ir::Value settle(const Operand& operand) { return settle(operand, common_type({&operand, 1})); }
    /// The first type among the operands, or the one that their literals have alone.
    static Scalar common_type(std::span<const Operand> operands, unsigned families = family::any);

    /// The constant that an integer value is sure to equal. The ops themselves are left to the passes.
    std::optional<ir::Value> known(ir::Value value) const;
    ir::Value length(u32 memory, Type view);

private:
    ir::Value emit(ir::Opcode code, const ir::Values& operands, ir::Location location);
    void evaluate(ir::Opcode code, const ir::Values& operands, ir::Value result);
    ir::Value settle_unlike(ir::Opcode code, std::span<const Operand> operands, std::size_t i);

    const Tokens& tokens_;
    ir::Builder& builder_;
    std::unordered_map<u32, u64> known_;
};

} // namespace cuberef::text
