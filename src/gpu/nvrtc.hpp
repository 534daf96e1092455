#pragma once

#include "gpu/shared_library.hpp"
#include "gpu/source.hpp"

namespace cuberef::gpu {

/// NVIDIA's compiler, which needs no device.
class Nvrtc {
public:
    /// Loads the newest release whose code a driver for that major version of CUDA runs. Throws `LaunchError`
    /// if there is none, or if it does not know the architecture.
    Nvrtc(int driver_version, u32 architecture);

    /// Machine code. Throws `LaunchError` with the compiler's log.
    std::string compile(const Source& source) const;

private:
    SharedLibrary library_;
    u32 architecture_;
};

} // namespace cuberef::gpu
