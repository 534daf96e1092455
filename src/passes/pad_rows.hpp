#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// The row length, `dim.x` or more, at which no vector of `width` units straddles rows unevenly. It is
/// `dim.x` if the units cooperate, or never ask for their row or column.
u32 padded_row(const ir::Kernel& kernel, Dim3 dim, u32 width);

/// Makes a core kernel for cubes of `dim` into one for cubes with rows of `row`, whose extra units do
/// nothing.
void pad_rows(ir::Kernel& kernel, Dim3 dim, u32 row);

} // namespace cuberef::passes
