#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// For a core kernel in which units spin until others act, as they do at a barrier object. It lets a stuck
/// unit give way to the others, and logs a deadlock in `failures`, unless that is null. If the kernel has any
/// spin, this leaves variables, adds to `order`, and returns true.
bool schedule_waits(ir::Kernel& kernel, const Specialisation& specialisation, AtomicOrder* order,
                    FailureLogLayout* failures);

} // namespace cuberef::passes
