#pragma once

#include "gpu/calls.hpp"
#include "gpu/source.hpp"

namespace cuberef::gpu {

/// Where a whole plane is known to be active, says so. Reductions and scans then lose their divergent form.
void settle_plane_masks(ir::Kernel& kernel, const passes::Specialisation& specialisation);

/// Turns plane ops into calls on warps. CUDA wants each to name the units that take part, and promises
/// nothing of `__activemask`, so a vote at each divergent branch keeps that set as a value.
void track_plane_masks(ir::Kernel& kernel, const passes::Specialisation& specialisation, Callees& callees);

} // namespace cuberef::gpu
