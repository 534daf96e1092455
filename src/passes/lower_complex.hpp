#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns each complex value into its two parts. It follows `split_lines`, which lowers their reinterprets.
void lower_complex(ir::Kernel& kernel);

} // namespace cuberef::passes
