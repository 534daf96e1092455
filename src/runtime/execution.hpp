#pragma once

#include "runtime/bindings.hpp"
#include "runtime/kernel_state.hpp"
#include "runtime/watchdog.hpp"
#include "runtime/workers.hpp"

#include <cuberef/device.hpp>

namespace cuberef::runtime {

class AtomicLog;

/// One launch on the CPU, and its timeout.
class Execution {
public:
    Execution(const DeviceOptions& options, const Workers& workers, Bindings& bindings, Dim3 cubes,
              LaunchReport& report);

    /// Runs every cube, starting on the report's engine, and sets the report's messages. With `observers`
    /// it stays on the interpreter. Throws `LaunchError`.
    void run(Variant& variant, interp::Observers* observers = nullptr, bool on_one_thread = false);

private:
    /// These return as `Executable::run` does.
    u32 run_tiered(Variant& variant, AtomicLog* log);
    u32 run_scheduled(Variant& variant, AtomicLog* log);
    u32 run_cubes(Variant& variant, AtomicLog* log, u64 first, u64 last);

    const DeviceOptions& options_;
    const Workers& workers_;
    Bindings& bindings_;
    LaunchReport& report_;
    engine::Frame frame_;
    bool on_one_thread_ = false;
    Watchdog watchdog_;
};

} // namespace cuberef::runtime
