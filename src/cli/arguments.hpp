#pragma once

#include <cuberef/options.hpp>
#include <cuberef/type.hpp>

#include <vector>

namespace cuberef::cli {

enum class Command : u8 { Run, Emit, Print };

/// A command line whose values all have the right form.
struct Request {
    Command command = Command::Print;
    /// For `Print`: the help or the version.
    std::string text;
    std::string file;
    DeviceOptions device;
    std::optional<Dim3> cubes, dim;
    /// Names and values, in the order given.
    std::vector<std::pair<std::string, std::string>> arguments;

    std::optional<std::string> out;
    u32 repeat = 1;

    /// "ir", "llvm" or "asm".
    std::string form;
    bool lowered = false;
};

/// Throws `InputError` for wrong usage, and `LaunchError` for an engine or form that is not built.
Request parse_arguments(int count, const char* const* words);

} // namespace cuberef::cli
