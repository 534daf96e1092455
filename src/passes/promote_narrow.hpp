#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Leaves only core types. An 8- or 16-bit integer lives extended in 32 bits and wraps after every op.
/// A float of that size lives as its bits in a u32, and every op on it rounds once. Memory is accessed
/// as integers of the same size. Lines, composite ops and complex numbers must have been lowered.
void promote_narrow(ir::Kernel& kernel);

} // namespace cuberef::passes
