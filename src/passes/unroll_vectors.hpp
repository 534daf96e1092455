#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Splits each line of more than `widest` lanes into the fewest equal pieces that fit. Piece k of f accesses
/// index i * f + k, with f as its `unroll_factor`. An op that mixes lanes gets its lines joined again.
/// Variables must be gone.
void unroll_vectors(ir::Kernel& kernel, u32 widest);

} // namespace cuberef::passes
