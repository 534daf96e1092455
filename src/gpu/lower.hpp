#pragma once

#include "gpu/library.hpp"
#include "gpu/routines.hpp"

namespace cuberef::gpu {

/// What the functions of one source share.
struct Module {
    explicit Module(const Target& chosen) : target(chosen), library(chosen) {}

    Target target;
    Library library;
    Callees callees{};
    /// Those that may be called, and are not in the library yet.
    Routines routines{};
    Caveats caveats{};
    passes::Lowered logs{};
};

/// Leaves core ops without those of planes, with math functions, local arrays and calls.
ir::Kernel lower(ir::Kernel kernel, Module& module);

} // namespace cuberef::gpu
