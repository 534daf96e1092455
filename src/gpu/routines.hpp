#pragma once

#include "gpu/calls.hpp"

#include <map>

namespace cuberef::gpu {

/// One op on scalars, as a function of its own. The ordinary passes write its body.
struct Routine {
    ir::Opcode code;
    ir::Types operands;
    Scalar result;

    /// Such as "exp_f32", "add_f16" or "f32_to_e4m3".
    std::string name() const;
    /// Core ops, with the operands as the body's arguments, and then a call that takes the result.
    ir::Kernel body() const;
};

using Routines = std::map<std::string, Routine>;

/// The op of a lowered kernel, or one lane of any other.
Routine routine_for(const ir::Op& op);

/// An op that `lower_math` would have replaced, or a library function.
bool is_math(const ir::Op& op);

/// Ops on narrow floats take dozens of integer ops each. This makes them calls, so that the kernel stays
/// legible.
void outline_narrow_floats(ir::Kernel& kernel, Callees& callees, Routines& routines);

} // namespace cuberef::gpu
