#pragma once

#include "jit/target.hpp"
#include "passes/shapes.hpp"

#include <span>

namespace cuberef::jit {

/// The fewest vectors that can run these ops in lockstep.
u32 least_parts(const passes::Lowered& lowered, u32 width, std::span<const ir::Op* const> ops);

/// Vectors that run `ops` side by side: enough to hold a plane where that is needed, and otherwise as many
/// as the registers have room for, so that dependent chains overlap.
u32 choose_parts(const passes::Lowered& lowered, const passes::Shapes& shapes, const Target& target,
                 u32 width, std::span<const ir::Op* const> ops);

} // namespace cuberef::jit
