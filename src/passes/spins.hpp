#pragma once

#include "ir/kernel.hpp"
#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// A loop that may go round for ever unless another unit changes memory: its exit depends on an atomic.
struct Spin {
    /// The atomics and loads that its exit depends on. The first is an atomic.
    std::vector<const ir::Op*> reads;
    /// The positions of the arguments that its exit depends on.
    std::vector<std::size_t> carried;
    /// It also writes what some spin reads, so going round is not idle.
    bool busy = false;
};

using Spins = std::unordered_map<const ir::Op*, Spin>;

/// For a core kernel.
Spins find_spins(const ir::Kernel& kernel, const Specialisation& specialisation);

/// Ends each spin's region with `Suspend(stuck, index, busy)`, whose target is the memory of its first read.
/// A plane is stuck when none of its units in the loop has read or carried anything new in this iteration.
/// It leaves variables.
void mark_spins(ir::Kernel& kernel, const Spins& spins);

} // namespace cuberef::passes
