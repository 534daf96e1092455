#pragma once

#include "ir/term.hpp"

/// Functions written as arithmetic, each within 1 ULP. docs/operations.md has the measured errors.
///
/// Unless a comment says otherwise, a polynomial is a minimax fit (Remez exchange) of the error that it
/// causes in the function's result, with its coefficients rounded one at a time and the rest fitted again.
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

ir::Term log1p_f64(ir::Term x);
ir::Term rhypot_f64(ir::Term a, ir::Term b);

// For f32 and f64.
ir::Term erf(ir::Term x);
ir::Term inverse_sqrt(ir::Term x);

} // namespace cuberef::passes::math
