#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Where a short loop runs through arrays up to an end that it was given, this adds a copy for when that end
/// is within them. `apply_ranges` can then drop that copy's guards.
void bound_loops(ir::Kernel& kernel, u32 units);

} // namespace cuberef::passes
