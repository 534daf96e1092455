#pragma once

#include "ir/kernel.hpp"

namespace cuberef::ir {

/// Checks types, the visibility of values and variables, and the place of each exit.
/// Throws `InputError` at the first op that breaks a rule.
void verify(const Kernel& kernel);

/// Also checks that only what the engines implement is left.
void verify_core(const Kernel& kernel);

} // namespace cuberef::ir
