#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Turns matrix ops into loops over hidden shared arrays, in which each plane has a part of its own.
/// Throws `LaunchError` if manual mma or tiles meet planes of another width than theirs.
void lower_matrices(ir::Kernel& kernel, const Specialisation& specialisation);

} // namespace cuberef::passes
