#pragma once

#include "rig.hpp"

namespace cuberef::interp::testing {

/// What a core kernel leaves in its buffers, found the plainest way: op by op and unit by unit, with no
/// analysis. Cubes lie along x.
std::vector<Bytes> run_model(const passes::Lowered& lowered, std::vector<Bytes> buffers, u32 cubes);

} // namespace cuberef::interp::testing
