#pragma once

#include "math/support/reference.hpp"

namespace cuberef::math_test {

/// The largest error of a unary f32 function. The bit patterns are cut into runs of 16,384, and every
/// `stride`th run is tried.
WorstCase worst_of_f32(Opcode code, u64 stride);

} // namespace cuberef::math_test
