#pragma once

#include "runtime/bindings.hpp"
#include "runtime/kernel_state.hpp"
#include "runtime/watchdog.hpp"
#include "runtime/workers.hpp"

#include <cuberef/device.hpp>

namespace cuberef::runtime {

class AtomicLog;

std::string why_stopped(Seconds timeout, const std::stop_token& cancel);

/// One launch on the CPU, with what can stop it.
class Execution {
public:
    Execution(const DeviceOptions& options, const Workers& workers, Bindings& bindings, Dim3 cubes,
              LaunchReport& report, const std::stop_token& cancel);

    /// Runs every cube, starting on the report's engine, and sets the report's messages. With `observers`
    /// it stays on the interpreter. Throws `LaunchError`.
    void run(Variant& variant, interp::Observers* observers = nullptr, bool on_one_thread = false);

private:
    struct Stop {
        engine::Frame& frame;
        void operator()() const { frame.stop = 1; }
    };

    [[noreturn]] void report_stop(const ir::Kernel& kernel, u32 line) const;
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
    const std::stop_token& cancel_;
    std::stop_callback<Stop> on_cancel_;
    std::optional<Watchdog> watchdog_;
};

} // namespace cuberef::runtime
