#pragma once

#include "gpu/calls.hpp"
#include "gpu/library.hpp"

namespace cuberef::gpu {

/// Turns the products that the target has instructions for into calls of `mma.sync`, which it adds to the
/// library, and keeps their fragments in registers. Whatever else there is stays for `lower_matrices`.
/// Returns whether the tensor cores add floats.
bool use_tensor_cores(ir::Kernel& kernel, const Target& target, Callees& callees, Library& library);

} // namespace cuberef::gpu
