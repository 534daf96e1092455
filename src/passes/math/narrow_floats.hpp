#pragma once

#include "ir/term.hpp"

/// Floats of 8 and 16 bits, each held as its bits in a u32.
namespace cuberef::passes::math {

/// The exact value as an f32. A NaN has any bits, so it must pass through arithmetic.
ir::Term decode_narrow(ir::Term bits, Scalar type);

/// A value of any core type, rounded once to `type`. A NaN becomes the canonical one.
ir::Term encode_narrow(ir::Term value, Scalar type);

/// a * b + c on decoded values, as a `wide` float that `encode_narrow` rounds as it would the exact result.
/// The product must be exact in that type.
ir::Term narrow_fma(ir::Term a, ir::Term b, ir::Term c, Scalar wide = Scalar::F64);

} // namespace cuberef::passes::math
