#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Removes ops, results, carried values and arrays that no store, atomic or barrier depends on.
/// A loop stays, since it may never end.
void remove_dead_code(ir::Kernel& kernel);

} // namespace cuberef::passes
