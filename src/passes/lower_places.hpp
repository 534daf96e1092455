#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns `StoreLane` into the store of one scalar, and drops `Free`.
void lower_places(ir::Kernel& kernel);

} // namespace cuberef::passes
