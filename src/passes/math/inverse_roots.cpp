#include "passes/math/float_terms.hpp"
#include "passes/math/real_functions.hpp"

namespace cuberef::passes::math {

// The root halves the quotient's error, which 1 / sqrt(x) would not. Beyond the usual range, a scale keeps
// the quotient normal.
Term inverse_sqrt(Term x) {
    const Term usual = sqrt(1 / x);
    return unless(is_outside(x, 0x1p-126, 0x1p126), usual, [&] {
        const Term small = x < 1;
        const Term numerator = select(small, x.like(0x1p-64), 0x1p64);
        const Term root = sqrt(numerator / abs(x));
        const Term scale = select(small, x.like(0x1p32), 0x1p-32);
        const Term signed_scale = flip_sign(scale, bits_of(x));
        return root * select(x < 0, not_a_number, signed_scale);
    });
}

// One Newton step, with the sum of squares and the residual carried exactly.
Term rhypot_f64(Term a, Term b) {
    const Term root = range_root(a, b);
    const Term scale = root * root;
    const auto square = [](Term x) { return exact_product(x, x); };
    const Exact first = square(a * scale);
    const Exact second = square(b * scale);
    const auto [sum, lost] = exact_sum(first.rounded, second.rounded);
    const Term sum_error = lost + first.error + second.error;

    const Term estimate = sqrt(1 / sum);
    const auto [inverse, inverse_error] = square(estimate);
    const Term residual = fma(-sum_error, inverse, fma(-sum, inverse_error, fma(-sum, inverse, 1)));
    const Term refined = fma(estimate * 0.5, residual, estimate);
    const Term finite = select(equal(sum, 0), estimate, refined) * scale;
    return select(equal(larger_magnitude(a, b), infinity), 0, finite);
}

} // namespace cuberef::passes::math
