#pragma once

#include "engine/executable.hpp"
#include "jit/cache.hpp"

#include <memory>

namespace cuberef::jit {

/// Links a kernel's object file into the process, as a library of its own that the result unloads.
std::unique_ptr<engine::Executable> load(const Object& object);

} // namespace cuberef::jit
