#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Puts Canonical wherever the bits of a computed NaN could be seen, and nowhere else. Engines may then
/// give any NaN for arithmetic, while loaded NaNs keep their bits through selects and shuffles.
void canonicalise_nans(ir::Kernel& kernel);

} // namespace cuberef::passes
