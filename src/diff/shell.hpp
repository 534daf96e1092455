#pragma once

#include "diff/process.hpp"

namespace cuberef::differ {

struct ShellOutcome {
    /// As a shell has it: 128 and the number of a signal.
    int status = 0;
    /// The end of what it printed, on either stream.
    std::string output;
};

/// Runs a shell command with one more argument, which stays text. Whatever the command has started is killed
/// when it ends, when it passes the timeout, which throws `BackendError`, or when this process dies.
ShellOutcome run_in_shell(const std::string& command, const std::string& argument, Seconds timeout);

} // namespace cuberef::differ
