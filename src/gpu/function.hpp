#pragma once

#include "gpu/lower.hpp"

namespace cuberef::gpu {

/// The entry point. It fills in what the source says of parameters and memory.
std::string write_entry(ir::Kernel kernel, Module& module, Source& source);

/// The function for a `Routine::body`.
std::string write_routine(ir::Kernel kernel, Module& module);

} // namespace cuberef::gpu
