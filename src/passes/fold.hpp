#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Evaluates constants, applies exact identities, and turns short pure branches into selects. Integer
/// constants move to the outside of a sum, so that neighbouring accesses share a base.
void fold(ir::Kernel& kernel);

} // namespace cuberef::passes
