#pragma once

#include "ir/kernel.hpp"

namespace cuberef::text {

/// The verified kernel of a `.cube` source; a launch block is checked and dropped. Throws `InputError`.
ir::Kernel parse_kernel(std::string text, std::string path = "<text>");

/// `.cube` text that parses again and runs the same, for a kernel at any stage of lowering.
std::string print(const ir::Kernel& kernel);

} // namespace cuberef::text
