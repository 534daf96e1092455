#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Makes each lane of a line a value of its own, so that engines fill their vectors across units whatever
/// the line width. An access to a line stays one op.
void split_lines(ir::Kernel& kernel);

} // namespace cuberef::passes
