#pragma once

#include "text/tokens.hpp"

namespace cuberef::text {

/// Parses `kernel name(parameters) { statements }` into `kernel`, whose source is already set.
void read_kernel(Tokens& tokens, ir::Kernel& kernel);

} // namespace cuberef::text
