#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns each math function into arithmetic, or into an f64 op of `Tier::Library`.
/// The kernel must have only core types.
void lower_math(ir::Kernel& kernel);

/// Whether the op, on that type, takes its last bits from an inexact function of the f64 library. The f32
/// sine and cosine do not count, since they call it only for huge operands.
bool rests_on_f64_library(ir::Opcode code, Scalar type);

} // namespace cuberef::passes
