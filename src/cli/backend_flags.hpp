#pragma once

#include "cli/flags.hpp"

#include <cuberef/diff.hpp>

/// The flags of the commands that compare results.
namespace cuberef::cli {

/// The parts between commas.
std::vector<std::string> split_list(Text text);

/// `--ulps`, `--abs` and `--rel`.
Flags tolerance_flags(Tolerance& tolerance);

/// The backend that the command line names, and how to judge it.
struct BackendRequest {
    std::string against;
    std::optional<Listing> source;
    Tolerance tolerance;
    bool strict = false;
    std::vector<FindingKind> defined;

    /// `--against`, `--send`, `--strict`, `--defined` and the tolerance's.
    Flags flags();
    /// It forks, so call it before any launch. `device` has the flags of the emulated device.
    std::unique_ptr<Backend> open(const DeviceOptions& device) const;
    /// The reference is the interpreter, unless `device` names another engine.
    DiffOptions options(DeviceOptions device) const;
};

} // namespace cuberef::cli
