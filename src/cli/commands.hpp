#pragma once

#include "cli/arguments.hpp"
#include "cli/summary.hpp"

namespace cuberef::cli {

struct RunResult {
    std::string kernel;
    /// The one that finished the last launch.
    Engine engine = Engine::Interp;
    double compile_ms = 0;
    std::vector<double> launch_us{};
    std::vector<Summary> buffers{};
};

RunResult run(const Request& request);
std::string emit(const Request& request);

} // namespace cuberef::cli
