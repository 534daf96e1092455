#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Moves invariant ops out of loops, and uniform ones out of branches too.
void hoist(ir::Kernel& kernel, const Specialisation& specialisation);

} // namespace cuberef::passes
