#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Order cannot show in a memory whose atomics are all one commutative integer op with unused results.
AtomicOrder atomic_order(const ir::Kernel& kernel, const Specialisation& specialisation,
                         std::optional<u32> failure_log = {});

} // namespace cuberef::passes
