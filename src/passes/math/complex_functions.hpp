#pragma once

#include "ir/term.hpp"

namespace cuberef::passes::math {

struct Complex {
    ir::Term re;
    ir::Term im;

    Complex cast(Scalar part) const { return {re.cast(part), im.cast(part)}; }
};

/// The schoolbook product, with each step rounded in the parts' own type.
Complex multiply(Complex z, Complex w);

// These take and give f64 parts. They overflow only if the result does, and keep C's branch cuts.
Complex divide(Complex z, Complex w);
Complex complex_sqrt(Complex z);
Complex complex_exp(Complex z);
Complex complex_log(Complex z);
Complex complex_sin(Complex z);
Complex complex_cos(Complex z);
Complex complex_tanh(Complex z);
Complex complex_pow(Complex z, Complex w);

} // namespace cuberef::passes::math
