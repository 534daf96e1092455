#pragma once

#include <cuberef/fuzzing.hpp>

namespace cuberef::differ {

/// Runs launches of one kernel with probes that feed libFuzzer's extra counters.
class CoverageRunner {
public:
    /// For launches with the kernel and the cube dimension of `job`. `device` has checked that it can run.
    CoverageRunner(const Job& job, const DeviceOptions& device);
    ~CoverageRunner();

    /// Gives a message that names the loop if the launch had to be stopped, and otherwise nothing.
    std::string run(const Job& job, u64 most_iterations, InputFuzzer::Counters* counters);
    /// Changes a few bytes so that a comparison that has failed before may hold. Gives whether it did.
    bool steer(std::span<u8> input, u64 seed) const;

private:
    class State;
    std::unique_ptr<State> state_;
};

} // namespace cuberef::differ
