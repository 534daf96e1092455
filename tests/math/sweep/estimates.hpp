#pragma once

#include <cuberef/ops.hpp>

#include <span>

namespace cuberef::math_test {

/// One of the `unary_functions` in f64, from the C library's vector code, which shares nothing with ours.
/// The results are good to a few f64 ULP.
void estimate(ir::Opcode code, std::span<const f32> inputs, f64* results);

} // namespace cuberef::math_test
