#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Gives each access the meaning that `bounds` asks for: it guards it, and in clamp mode first limits
/// the index into a buffer.
void checked_io(ir::Kernel& kernel, Bounds bounds);

} // namespace cuberef::passes
