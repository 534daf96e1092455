#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Unrolls loops that constants alone decide: those marked `#[unroll]`, short ones, and those that keep a
/// local array out of registers. Returns whether it found any; folding may then uncover more.
bool unroll(ir::Kernel& kernel);

} // namespace cuberef::passes
