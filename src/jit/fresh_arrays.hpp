#pragma once

#include "passes/shapes.hpp"

namespace cuberef::jit {

/// By memory number: whether a cube could see what the one before it left in that shared array, which must
/// then be cleared for each. Most kernels fill an array before their first barrier.
std::vector<bool> must_be_cleared(const passes::Lowered& lowered, const passes::Shapes& shapes);

} // namespace cuberef::jit
