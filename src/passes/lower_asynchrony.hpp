#pragma once

#include "passes/failure_log.hpp"

namespace cuberef::passes {

/// Turns barrier objects into counters, a wait into a loop that polls one, and copies into loops of loads and
/// stores. What a GPU would trap on is logged in `failures`, unless that is null. Matrix ops must be gone.
void lower_asynchrony(ir::Kernel& kernel, FailureLogLayout* failures);

} // namespace cuberef::passes
