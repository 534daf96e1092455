#pragma once

#include "jit/cube.hpp"

/// A small buffer that the kernel only adds to, or the like, gets a copy in each thread's scratch memory. Its
/// atomics are then plain updates, and what they came to is added to the buffer at the end.
namespace cuberef::jit {

void start_tallies(Cube& cube);
void commit_tallies(Cube& cube);

/// For a commutative atomic on integers, with its operand's type.
void update_atomically(Code& code, const ir::Op& atomic, llvm::Value* cell, llvm::Value* operand);

} // namespace cuberef::jit
