#pragma once

#include "ir/kernel.hpp"

#include <cuberef/freedom.hpp>
#include <cuberef/options.hpp>

#include <span>

namespace cuberef::differ {

/// The launch that a trial stands for.
struct TrialLaunch {
    Dim3 dim;
    u32 plane;
    /// What each parameter holds at the start, by its name.
    std::unordered_map<std::string, std::span<const std::byte>> contents{};
};

/// Whether the kernel has an op to which the freedom applies. `device` is the reference's.
bool is_affected(const ir::Kernel& kernel, Freedom freedom, const DeviceOptions& device);

/// A kernel that does what some backend with that freedom might. Each `trial` makes other choices. The order
/// of cubes and planes is left to `DeviceOptions::schedule`.
ir::Kernel take_freedom(ir::Kernel kernel, Freedom freedom, u32 trial, const TrialLaunch& launch);

} // namespace cuberef::differ
