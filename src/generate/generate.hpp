#pragma once

#include "generate/sample.hpp"

namespace cuberef::generate {

/// Turns any decisions into a valid kernel that ends, with inputs. It has no race, and reads no unwritten
/// memory or inactive lane; its barriers are reached by all. It may index out of bounds and divide by zero.
Sample generate(const Choices& choose, const Scope& scope = {});

} // namespace cuberef::generate
