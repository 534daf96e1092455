#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns local arrays that are indexed only by constants into variables. Returns whether it found any.
bool promote_locals(ir::Kernel& kernel);

} // namespace cuberef::passes
