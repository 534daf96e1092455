#pragma once

#include "jit/schedule.hpp"

namespace llvm {
class Module;
}

namespace cuberef::jit {

/// Adds the kernel to `module` as the function `entry_symbol`, already vectorised across units.
void generate(llvm::Module& module, const Schedule& schedule, const Target& target);

} // namespace cuberef::jit
