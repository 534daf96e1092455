#pragma once

#include "gpu/driver.hpp"

#include <cuberef/backend.hpp>

/// What may be asked of a GPU, and what may be expected.
namespace cuberef::gpu {

constexpr bool is_gpu(Engine engine) {
    return engine == Engine::Cuda || engine == Engine::OpenCl;
}

/// Loads the driver of an engine that `is_gpu`. Throws `LaunchError` if there is no device.
Driver& driver_for(Engine engine);

bool has_device(Engine engine);

/// What a `Device` with these options would emit for. The architecture is the H100's.
Target target_for(Language language, const passes::Specialisation& specialisation,
                  const DeviceOptions& options);

/// Throws `Unsupported` with everything that the source needs and the device lacks.
void check_support(const Capabilities& device, const Source& source, bool vendor_math, Dim3 cubes);

} // namespace cuberef::gpu
