#pragma once

#include "cli/flags.hpp"

#include <cuberef/device.hpp>

namespace cuberef::cli {

/// The launches of a file that `run` and `check` make.
struct Launches {
    LaunchRequest request;
    std::optional<std::string> out;
    u32 repeat = 1;

    struct Result {
        Kernel kernel;
        /// One for each parameter, as the last launch left it.
        std::vector<RawBuffer> buffers{};
        /// The one that finished the last launch.
        Engine engine = Engine::Interp;
        double compile_ms = 0;
        std::vector<double> launch_us{};
        /// The first lines from all the launches, and how many more there were.
        std::vector<std::string> messages{};
        u64 omitted_messages = 0;

        std::string messages_text() const;
    };

    /// The request's, `--out`, `--repeat`, and then `more`.
    Flags flags(Flags more = {});
    /// `each` sees the report of every launch.
    Result run(const Program& program, const std::function<void(LaunchReport&)>& each = {}) const;
};

} // namespace cuberef::cli
