#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Reuses the results of earlier equal ops, loads included, and the known outcome of each condition.
void cse(ir::Kernel& kernel, const Specialisation& specialisation);

} // namespace cuberef::passes
