#pragma once

#include <cuberef/device.hpp>

namespace cuberef {

/// Whether findings from two launches of one kernel are of one kind, at the same lines and array.
bool is_same_fault(const Finding& a, const Finding& b);

struct SweepReport {
    /// Those of the first run, then those that only another showed, which say when.
    std::vector<Finding> findings;
    u64 waived_findings = 0;
    /// What changes the result, such as "differs at plane width 64". Empty if nothing does.
    std::vector<std::string> dependences;
    /// The runs that could not start, each with the cause.
    std::vector<std::string> refusals;
    /// How many runs were compared with the first.
    u32 comparisons = 0;

    /// One line.
    std::string summary() const;
};

/// Runs a launch under the checker with `options`, and again at each plane width, under each profile and in
/// several legal orders of cubes, planes and lanes. The buffers are left as the first run left them.
SweepReport sweep(const Kernel& kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments,
                  DeviceOptions options = {});

} // namespace cuberef
