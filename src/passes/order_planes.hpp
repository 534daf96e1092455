#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// For a core kernel in which the order of atomics shows. Each plane must run on to its next barrier before
/// the next plane starts, but engines also switch planes at the edges of any If or Loop that holds a barrier.
/// If that could come between two atomics, this rebuilds the kernel as one loop with one barrier, in which
/// each unit resumes where it stopped. It then leaves variables, and returns true. With `every_access`,
/// loads and stores count as atomics.
bool order_planes(ir::Kernel& kernel, bool every_access);

} // namespace cuberef::passes
