#pragma once

#include <cuberef/type.hpp>

namespace cuberef::jit {

/// What code generation asks about the CPU.
struct Target {
    /// 32-bit lanes in one vector register.
    u32 lanes = 4;
    u32 registers = 16;
    bool avx2 = false;
    bool avx512 = false;
    bool converts_halves = false;
};

} // namespace cuberef::jit
