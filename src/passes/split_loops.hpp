#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// A loop that only reads, and carries more independent sums than there are `registers` of `width` units,
/// becomes several loops with a few of the sums each. Their shared loads are repeated.
void split_loops(Lowered& lowered, u32 width, u32 registers);

} // namespace cuberef::passes
