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
    /// The first lines from all the launches, and how many more there were.
    std::vector<std::string> messages{};
    u64 omitted_messages = 0;
};

RunResult run(const Request& request);
std::string emit(const Request& request);

} // namespace cuberef::cli
