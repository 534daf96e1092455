#pragma once

#include "ir/term.hpp"

/// Functions written as arithmetic, each within 1 ULP. docs/operations.md has the measured errors.
///
/// Unless it is a series, a polynomial is a minimax fit (by Lawson's or Remez's method), weighted by the
/// error that it causes in the result. For f32, the coefficients were rounded from the constant one up, with
/// the rest fitted again each time. After changing one, run tests/math/sweep over every input.
namespace cuberef::passes::math {

/// The f64 library function, rounded to the type of `x`.
inline ir::Term through_f64(ir::Opcode code, ir::Term x) {
    return x.cast(Scalar::F64).apply(code).cast(x.scalar());
}

ir::Term exp_f32(ir::Term x);
ir::Term log_f32(ir::Term x);
ir::Term sin_f32(ir::Term x);
ir::Term cos_f32(ir::Term x);
ir::Term tanh_f32(ir::Term x);

ir::Term powf_f32(ir::Term x, ir::Term y);
ir::Term atan2_f32(ir::Term y, ir::Term x);
ir::Term hypot_f32(ir::Term a, ir::Term b);
ir::Term fmod_f32(ir::Term a, ir::Term b);

ir::Term log1p_f64(ir::Term x);
ir::Term rhypot_f64(ir::Term a, ir::Term b);

// For f32 and f64.
ir::Term erf(ir::Term x);
ir::Term inverse_sqrt(ir::Term x);

} // namespace cuberef::passes::math
