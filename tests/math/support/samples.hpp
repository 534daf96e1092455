#pragma once

#include "math/support/columns.hpp"

/// Inputs that are the same on every host.
namespace cuberef::math_test {

/// Every value of a real type of up to 16 bits. For a wider one, its edge cases and then `count` random
/// values.
RawBuffer samples(Scalar type, std::size_t count);

/// Every pair of 8-bit values. For wider types, every pair of special values and then `count` random pairs.
Columns sample_pairs(Scalar first, Scalar second, std::size_t count);

/// Operands for a math function.
Columns samples_for(Opcode code, Scalar type, std::size_t count);

} // namespace cuberef::math_test
