#pragma once

#include <cuberef/ops.hpp>

namespace cuberef::ir {

/// `out[i] = f(a[i], b[i])` for i below `count`, with the same bits on every CPU; a NaN's bits are not
/// fixed. A function of one operand ignores `b`, and `out` may be an operand. Call it under a
/// `DefaultFloatEnvironment`.
using LibraryFunction = void (*)(const double* a, const double* b, double* out, std::size_t count);

/// Only for an op of `Tier::Library`.
LibraryFunction library_function(Opcode code);

/// log 2 in two parts. The first times any f64's exponent is exact.
inline constexpr double ln2_high = 0x1.62e42fefa2p-1;
inline constexpr double ln2_low = 0x1.9ef35793c7673p-41;

} // namespace cuberef::ir
