#pragma once

#include "text/launch.hpp"

namespace cuberef::text {

/// Everything in a `.cube` source.
struct File {
    ir::Kernel kernel;
    Launch launch;
};

/// The kernel is verified. Throws `InputError`, or `LaunchError` past a limit of the IR.
File parse_file(std::string text, std::string path);

} // namespace cuberef::text
