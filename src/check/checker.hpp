#pragma once

#include "check/plan.hpp"
#include "check/sites.hpp"
#include "check/subject.hpp"

#include <cuberef/device.hpp>

/// The checker. docs/architecture.md describes how its parts work together.
namespace cuberef::check {

/// What the checker needs from the runtime.
class Runner {
public:
    virtual ~Runner() = default;
    /// Makes the code for a plan ready. The sites last as long as the kernel.
    virtual const Sites& prepare(const Plan& plan) = 0;
    /// Runs the whole launch with the code that was prepared last.
    virtual void run(interp::Observers& observers, bool on_one_thread) = 0;
};

/// Prepares the code that `check` starts with.
void prepare(const Subject& subject, Runner& runner);

/// Runs the launch, more than once if it may have races, and leaves the buffers as one run would.
void check(const Subject& subject, Runner& runner, LaunchReport& report);

} // namespace cuberef::check
