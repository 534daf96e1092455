#pragma once

#include "text/inlining.hpp"
#include "text/names.hpp"
#include "text/syntax.hpp"

namespace cuberef::text {

/// Writes values and ops as expressions. Only a lone constant ever depends on its context for a type.
class ExpressionPrinter {
public:
    ExpressionPrinter(const ir::Kernel& kernel, const Inlining& inlining, const Names& names)
        : kernel_(kernel), inlining_(inlining), names_(names) {}

    /// For a place where a literal would take the type `met`.
    std::string value(ir::Value value, std::optional<Scalar> met,
                      Precedence loosest = Precedence::Either) const;
    /// For a place that has the value's own type.
    std::string typed(ir::Value given) const { return value(given, given.scalar()); }
    /// For a place where a literal meets nothing.
    std::string alone(ir::Value value) const;
    /// Zero bits of any type, in such a place.
    std::string zero(Type type) const;

    /// What an op gives, or the call of an atomic or barrier.
    std::string op(const ir::Op& op) const { return phrase(op).text; }
    /// `a[i]` for an access.
    std::string element(const ir::Op& op) const;
    /// The value that a `Store` or `StoreLanes` writes.
    std::string stored(const ir::Op& op) const;

private:
    struct Phrase {
        std::string text;
        Precedence precedence = Precedence::Atom;
    };

    Phrase phrase(const ir::Op& op) const;
    Phrase operation(const ir::Op& op) const;
    Phrase load(const ir::Op& op) const;
    std::string operand(const ir::Op& op, std::size_t i, Precedence loosest) const;
    std::string construction(Type type, std::span<const ir::Value> parts) const;
    std::string matrix_arguments(const ir::Op& op) const;
    std::vector<std::string> async_arguments(const ir::Op& op) const;
    std::string array(u32 number, Type as) const;

    const ir::Kernel& kernel_;
    const Inlining& inlining_;
    const Names& names_;
};

} // namespace cuberef::text
