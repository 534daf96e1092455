#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Drops the guards, and settles the comparisons, that integer ranges and enclosing conditions decide. Marks
/// the loops that are sure to end soon.
void apply_ranges(ir::Kernel& kernel, u32 units);

} // namespace cuberef::passes
