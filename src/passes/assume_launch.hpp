#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// Makes constants of the cube count and the buffers' lengths.
void assume_sizes(ir::Kernel& kernel, const AskLaunch& ask);

/// Makes constants of the integers that the kernel reads from arguments and small buffers, such as shapes,
/// and that steer its addresses or its control flow. Returns whether it found any.
bool assume_contents(ir::Kernel& kernel, const Specialisation& specialisation, const AskLaunch& ask);

} // namespace cuberef::passes
