#pragma once

#include "sample.hpp"

namespace cuberef::test {

/// How a value is meant to vary across units. It steers the generator towards what an optimiser looks for,
/// and is no promise: a uniform variable may well be assigned under divergence.
enum class Flavour : u8 { Uniform, Affine, Varying };

/// A variable or an array in scope.
struct Visible {
    std::string name;
    Type type = Scalar::U32;
    Flavour flavour = Flavour::Varying;
    bool is_mutable = false;
    bool is_used = false;
    /// An array's.
    u32 length = 0;
};

Expression literal(Scalar type, u64 bits);
Expression builtin(std::string name);
Expression variable(const Visible& visible);
Expression load(const Visible& array, Expression index);
Expression cast(Expression value, Type type);
/// The result has the type of the left operand, or is a bool for a comparison.
Expression binary(Expression left, const std::string& name, Expression right);
Expression call(Type type, std::string name, std::vector<Expression> operands);

inline Expression number(u32 value) {
    return literal(Scalar::U32, value);
}

class ExpressionGenerator {
public:
    ExpressionGenerator(const Choices& choose, const Geometry& geometry)
        : choose_(choose), geometry_(geometry), lanes_(choose.among({1, 1, 1, 2, 3, 4, 4, 8})) {}

    Scalar any_scalar() const;
    /// Now and then a line, in the kernels that have any.
    Type any_type() const;
    Type line_of(Scalar scalar) const { return {scalar, lanes_}; }
    Flavour any_flavour() const;
    Expression value(Type whole, Flavour flavour, int depth);
    /// One that is likely to be true in some units or rounds and false in others.
    Expression condition(Flavour flavour, int depth);
    /// Often within `length`, and sometimes not.
    Expression index(u32 length, Flavour flavour, int depth);
    Expression constant(Scalar type) const;

    /// What expressions may name, oldest first.
    std::vector<Visible> variables, arrays;

private:
    Visible* pick(std::vector<Visible>& scope, Type type, Flavour flavour) const;
    Expression leaf(Scalar type, Flavour flavour);
    Expression position() const;
    Expression affine(Scalar type, int depth);
    Expression integer(Scalar type, Flavour flavour, int depth);
    Expression floating(Flavour flavour, int depth);
    Expression across_plane(Type type, int depth);
    Expression line(Type type, Flavour flavour, int depth);
    /// The right operand of an operation: mostly a constant or uniform.
    Expression second(Scalar type, Flavour flavour, int depth);

    const Choices& choose_;
    Geometry geometry_;
    unsigned lanes_;
};

} // namespace cuberef::test
