#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns each math function into arithmetic, or into an f64 op of `Tier::Library`.
/// The kernel must have only core types.
void lower_math(ir::Kernel& kernel);

} // namespace cuberef::passes
