#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Turns a 32-bit division by a run-time value that all units share into a multiplication.
void lower_division(ir::Kernel& kernel, const Specialisation& specialisation);

} // namespace cuberef::passes
