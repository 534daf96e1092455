#pragma once

#include "runtime/bindings.hpp"
#include "runtime/kernel_state.hpp"

#include <cuberef/device.hpp>

namespace cuberef::runtime {

/// Compiles for the options' GPU unless that is done. With `runs`, it then runs the launch there.
LaunchReport launch_on_gpu(KernelState& kernel, const passes::Specialisation& specialisation,
                           const DeviceOptions& options, Bindings& bindings, Dim3 cubes, bool runs,
                           const std::stop_token& cancel);

} // namespace cuberef::runtime
