#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Leaves UNIT_POS and the axes of CUBE_POS and CUBE_COUNT as the only builtins, and buffers as the only
/// memories whose length is asked for.
void lower_builtins(ir::Kernel& kernel, const Specialisation& specialisation);

} // namespace cuberef::passes
