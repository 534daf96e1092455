#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// The neighbouring units that choose a version together.
inline constexpr u32 interior_group = 64;

/// Clamping, wrapping and dividing make an index irregular, yet they do something only at the edges of an
/// image. Where it helps vectors of `width` units, this turns the body into
///
///     if the group is clear of all edges { the body without those ops } else { the body }
///
/// and marks that `If` as `guarded`.
void version_interior(Lowered& lowered, u32 width);

} // namespace cuberef::passes
