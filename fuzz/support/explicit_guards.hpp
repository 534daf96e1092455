#pragma once

#include "ir/kernel.hpp"

namespace cuberef::harness {

/// Puts every load, store and atomic under `if index < length`, and gives 0 otherwise. What is left for the
/// product's own bounds checks is never out of range, so the result shows what they should do.
ir::Kernel with_explicit_guards(ir::Kernel kernel);

} // namespace cuberef::harness
