#pragma once

#include "engine/executable.hpp"
#include "gpu/source.hpp"

#include <list>
#include <mutex>
#include <stop_token>

namespace cuberef::gpu {

class Driver;
using Seconds = std::chrono::duration<double>;

/// A kernel that is compiled for a device.
class Program {
public:
    /// Throws `Unsupported` if the device lacks something, and `LaunchError` if its compiler fails.
    Program(const ir::Kernel& kernel, const Target& target, Driver& driver);

    const Target& target() const { return target_; }
    const Source& source() const { return source_; }

    /// Throws `Unsupported` if the device cannot run it in that many cubes.
    void check(Dim3 cubes) const;
    /// Copies the bindings to the device, runs the kernel, and copies back what it may have written.
    /// If the timeout passes or `cancel` is set, it returns false, and has changed none of them.
    bool launch(const engine::Binding* bindings, Dim3 cubes, Seconds timeout,
                const std::stop_token& cancel) const;

private:
    bool wait(Seconds timeout, const std::stop_token& cancel) const;

    Target target_;
    Source source_;
    Driver& driver_;
    std::shared_ptr<void> code_;
};

/// Those of one kernel. Any thread may ask.
class Programs {
public:
    /// For the options' engine. Adds any time that it spends compiling to `compile_time`.
    const Program& get(const ir::Kernel& kernel, const passes::Specialisation& specialisation,
                       const DeviceOptions& options, bool may_be_cancelled, Seconds& compile_time);

private:
    std::mutex mutex_;
    std::list<Program> known_;
};

} // namespace cuberef::gpu
