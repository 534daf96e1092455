#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Finds the formulas that convert between f32 and the bits of an f16, for a CPU that has instructions for
/// them. Each becomes a `Cast` between f32 and u32 whose `type` is f16. Only the JIT takes those.
void find_half_conversions(ir::Kernel& kernel);

inline bool converts_half(const ir::Op& op) {
    return op.code == ir::Opcode::Cast && op.type == Scalar::F16;
}

} // namespace cuberef::passes
