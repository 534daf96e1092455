#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::interp {

/// The kernel for one large cube that stands for several small ones, next to each other along x.
/// CUBE_POS_X must give the first of them. Empty if the cubes are large enough, or must run apart.
std::optional<passes::Lowered> batch_cubes(const passes::Lowered& lowered);

} // namespace cuberef::interp
