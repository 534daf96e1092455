#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Replaces variables by SSA values, with results for each If and Loop that assigns one. Needs `lower_exits`.
void promote_variables(ir::Kernel& kernel);

} // namespace cuberef::passes
