#pragma once

#include <cuberef/cuberef.h>
#include <cuberef/options.hpp>
#include <cuberef/program.hpp>

namespace cuberef::capi {

/// Writes KERNEL.cube, and a `.npy` file for each buffer, so that the command repeats the launch.
void dump(const DeviceOptions& options, const Program& program, Dim3 cubes, Dim3 dim,
          std::span<const Argument> arguments, const cuberef_details* details,
          const std::filesystem::path& folder);

} // namespace cuberef::capi
