#pragma once

#include <cuberef/ops.hpp>

namespace cuberef::ir {

/// `out[i] = f(a[i], b[i])` for i below `count`, with the same bits on every CPU; a NaN's bits are not
/// fixed. A function of one operand ignores `b`, and `out` may be an operand. Call it under a
/// `DefaultFloatEnvironment`.
using LibraryFunction = void (*)(const double* a, const double* b, double* out, std::size_t count);

/// Only for an op of `Tier::Library`.
LibraryFunction library_function(Opcode code);

} // namespace cuberef::ir
