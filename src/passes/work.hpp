#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Roughly how many ops a unit runs. A loop whose count is not known counts as one iteration.
double ops_run(ir::Kernel& kernel, u32 units);

} // namespace cuberef::passes
