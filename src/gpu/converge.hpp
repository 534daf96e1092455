#pragma once

#include "gpu/calls.hpp"
#include "gpu/source.hpp"

namespace cuberef::gpu {

/// A GPU's barrier must be reached by the whole cube. Where control flow around one is not provably uniform,
/// all units take every path, and a flag says which of them act. Without warps, plane ops become exchanges
/// between the cube's units and are treated the same.
void converge(ir::Kernel& kernel, const Target& target, Callees& callees);

} // namespace cuberef::gpu
