#pragma once

#include "ir/kernel.hpp"

namespace cuberef::ir {

/// An op on zero-extended bits. Operands that the op lacks are ignored, and a NaN that it computes is
/// the canonical one. Call it under a `DefaultFloatEnvironment`.
using ScalarFunction = u64 (*)(u64 a, u64 b, u64 c);

/// What the op means on core types: folding calls it, and the engines are tested against it.
/// `operand` is the last operand's type. Null for a combination that passes lower.
ScalarFunction scalar_function(Arithmetic op, Scalar operand, Scalar result);
/// The same for an op of a kernel; null if it is not arithmetic on core types.
ScalarFunction scalar_function(const Op& op);

} // namespace cuberef::ir
