#pragma once

#include "jit/target.hpp"
#include "passes/shapes.hpp"

#include <span>

namespace cuberef::jit {

/// In `count` parts of a gang, each `distance` parts from the last, a unit's index goes up by one.
struct Columns {
    u32 count;
    u32 distance;
};
/// For an unguarded access of scalars whose index moves far from one unit to the next.
std::optional<Columns> columns_in(const ir::Op& op, const passes::Shape& index, u32 width, u32 parts);

/// The fewest vectors that can run these ops in lockstep.
u32 least_parts(const passes::Lowered& lowered, u32 width, std::span<const ir::Op* const> ops);

/// Vectors that run `ops` side by side: enough to hold a plane where that is needed, and otherwise as many
/// as the registers have room for, so that dependent chains overlap.
u32 choose_parts(const passes::Lowered& lowered, const passes::Shapes& shapes, const Target& target,
                 u32 width, std::span<const ir::Op* const> ops);

} // namespace cuberef::jit
