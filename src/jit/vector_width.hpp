#pragma once

#include "jit/target.hpp"
#include "passes/pipeline.hpp"

namespace cuberef::jit {

/// Units in one vector, for the whole kernel: a full register, unless that would turn most accesses into
/// gathers. Then it is one row of a narrow cube, or for ragged loops over scattered data, a single unit.
u32 choose_width(const passes::Lowered& lowered, const Target& target);

} // namespace cuberef::jit
