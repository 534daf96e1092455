#pragma once

#include "ir/kernel.hpp"

namespace cuberef::ir {

/// The memories that an op of a front end names.
std::vector<u32> memories_of(const Op& op);

/// All shared arrays together, each rounded up to its alignment. Only `Free` makes the next figure less.
u64 total_shared_bytes(const Kernel& kernel);

/// The most bytes that a kernel's shared arrays take at one time. An array
/// lives from its first use to its `Free`, or else to the end. Throws `InputError` for a use after `Free`.
u64 peak_shared_bytes(const Kernel& kernel);

} // namespace cuberef::ir
