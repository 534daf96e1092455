#pragma once

#include "jit/cube.hpp"

namespace cuberef::jit {

/// Emits the loop over the cube's gangs.
void emit_segment(Cube& cube, const Segment& segment);
/// Emits an op that is the same in all units, once.
void emit_scalar(Cube& cube, const ir::Op& op);

} // namespace cuberef::jit
