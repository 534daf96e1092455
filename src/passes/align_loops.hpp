#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// In `for i in UNIT_POS..1000 step 256` every unit takes three iterations and some take a fourth. This makes
/// a loop with a constant count of the three, which needs no masks, and an `if` of the last. Returns whether
/// it found any such loop.
bool align_loops(ir::Kernel& kernel, u32 units);

} // namespace cuberef::passes
