#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns each complex value into its two parts. Lines must have been split.
void lower_complex(ir::Kernel& kernel);

} // namespace cuberef::passes
