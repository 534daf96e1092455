#pragma once

#include "gpu/source.hpp"

#include <atomic>
#include <mutex>

namespace cuberef::gpu {

/// What a device has. It lacks nothing else: types, plane widths and matrices are emulated where need be.
struct Capabilities {
    static constexpr u64 unlimited = ~u64{0};

    std::string name;
    bool f64 = true;
    bool atomics64 = true;
    /// It keeps f32 subnormals, and rounds f32 division and square roots correctly.
    bool exact_f32 = true;
    u32 units = 0;
    /// For each cube. On OpenCL, plane ops and matrices take their part of it.
    u64 shared_bytes = 0;
    /// Of local arrays: for one unit, and for all those of a cube.
    u64 unit_local_bytes = unlimited;
    u64 cube_local_bytes = unlimited;
    u64 constant_bytes = unlimited;
    u64 constant_arrays = unlimited;
    u64 parameter_bytes = unlimited;
    Dim3 cubes{~u32{0}, ~u32{0}, ~u32{0}};
    /// For CUDA: the compute capability, times ten.
    u32 architecture = 0;
    bool is_cpu = false;
};

/// A device's memory or a compiled kernel, which is freed with the last copy.
using Handle = std::shared_ptr<void>;

/// One device, behind its vendor's API. A failure throws `LaunchError`.
class Driver {
public:
    /// `Starting` covers whatever the driver still has to compile.
    enum class Progress : u8 { Starting, Running, Done };

    virtual ~Driver() = default;

    const Capabilities& capabilities() const { return capabilities_; }
    virtual Handle compile(const Source& source) = 0;
    virtual Handle allocate(u64 bytes) = 0;
    virtual void write(const Handle& memory, u64 offset, std::span<const std::byte> data) = 0;
    virtual void read(const Handle& memory, u64 offset, std::span<std::byte> data) = 0;

    /// `arguments` holds the bits of each of the source's slots. Those of a pointer are its handle's.
    virtual void start(const Handle& kernel, const Source& source, std::span<u64> arguments, Dim3 cubes) = 0;
    /// With `wait`, returns only once it is done.
    virtual Progress progress(bool wait) = 0;
    virtual const Handle& stop_flag() = 0;
    /// It may be raised while a kernel runs.
    virtual void set_stop_flag(bool raised) = 0;

    /// Held from the first copy of a launch to its last.
    std::mutex mutex;
    /// A kernel could not be stopped. Any call might now wait for ever, so none is made.
    std::atomic<bool> is_stuck{false};

protected:
    Capabilities capabilities_;
};

/// Each opens its device once for the process, and throws `LaunchError` with the cause if there is none.
Driver& cuda_driver();
Driver& opencl_driver();

} // namespace cuberef::gpu
