#pragma once

#include <llvm/IR/Function.h>

namespace cuberef::jit {

/// Without mask registers, LLVM packs each mask that leaves its block into 16 bytes, and unpacks it at every
/// use. This makes masks of `lanes` travel as 32-bit words.
void widen_masks(llvm::Function& function, unsigned lanes);

} // namespace cuberef::jit
