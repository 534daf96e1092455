#pragma once

#include "runtime/profile.hpp"

#include <cuberef/buffer.hpp>

namespace cuberef::runtime {

/// Throws `InputError` for a tensor or tensor map that does not suit what the kernel does with it, and
/// `LaunchError` for a map that the profile lacks. The arguments must otherwise fit the parameters.
void check_tensors(const Profile& profile, const ir::Kernel& kernel, std::span<const Argument> arguments);

} // namespace cuberef::runtime
