#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns each local array into a shared one that holds the units side by side, so that an index on which
/// they agree is a contiguous access.
void lower_locals(ir::Kernel& kernel, u32 units);

} // namespace cuberef::passes
