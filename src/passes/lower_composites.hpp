#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Expands the scalar ops that are short formulas over simpler ops of the same type.
void lower_composites(ir::Kernel& kernel);

} // namespace cuberef::passes
