#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Builds every plane op from PlaneShuffle and PlaneMask. Reductions and scans read active units only.
void lower_planes(ir::Kernel& kernel, u32 plane);

} // namespace cuberef::passes
