#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Turns flex32 and tf32 scalars into f32. Only a cast to tf32 rounds.
void lower_f32_aliases(ir::Kernel& kernel);

} // namespace cuberef::passes
