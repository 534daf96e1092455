#pragma once

#include "engine/executable.hpp"

#include <llvm/ADT/SmallVector.h>

#include <memory>

namespace cuberef::jit {

/// Links a kernel's object file into the process, as a library of its own that the result unloads.
std::unique_ptr<engine::Executable> load(llvm::SmallVector<char, 0> object, std::size_t scratch_bytes);

} // namespace cuberef::jit
