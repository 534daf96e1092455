#pragma once

#include "passes/shapes.hpp"

#include <span>

namespace cuberef::passes {

/// `shape` with nothing known about how it depends on `bits`.
Shape made_opaque(Shape shape, u32 bits);
/// A shape that describes both.
Shape join(const Shape& a, const Shape& b);
/// The shape of an arithmetic op's result, from those of its operands.
Shape shape_of(const ir::Op& op, std::span<const Shape> operands);

} // namespace cuberef::passes
