#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Leaves If, Loop and BreakIf as the only control ops. `break`, `continue` and `return` set flags, and
/// what follows them runs only in units whose flags are clear.
void lower_exits(ir::Kernel& kernel);

} // namespace cuberef::passes
