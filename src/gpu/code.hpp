#pragma once

#include "gpu/source.hpp"

namespace cuberef::gpu {

/// How tightly an expression of C binds, the tightest first.
enum class Level : u8 { Atom, Unary, Product, Sum, Shift, Comparison, Bits, Logic, Choice };

/// An expression, which gets brackets where C needs them or a reader would want them.
struct Code {
    std::string text;
    Level level = Level::Atom;
    /// Its outermost operator, if it has two operands.
    std::string_view symbol{};
};

Code unary(std::string_view prefix, const Code& operand);
Code binary(const Code& left, std::string_view symbol, const Code& right);
Code choice(const Code& condition, const Code& if_true, const Code& if_false);
Code called(std::string_view function, const std::vector<Code>& arguments);
Code converted(Scalar type, const Code& value);
/// The same bits as another type of that size.
Code reinterpreted(const Code& value, Scalar from, Scalar to);
/// A constant of a core type.
Code literal(ir::Value constant, Language language);

/// `head`, the items with commas between them, and `tail`, in lines of a readable length.
std::string wrapped(std::string head, const std::vector<std::string>& items, std::string_view tail);

} // namespace cuberef::gpu
