#pragma once

#include "gpu/code.hpp"
#include "gpu/lower.hpp"

namespace cuberef::gpu {

/// An arithmetic op or a math function, given the code of its operands. It is an operator where C defines the
/// same result for every operand, and otherwise a call.
Code operation(const ir::Op& op, const std::vector<Code>& operands, Module& module);

} // namespace cuberef::gpu
