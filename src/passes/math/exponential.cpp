#include "ir/math_library.hpp"
#include "passes/math/float_terms.hpp"
#include "passes/math/real_functions.hpp"

#include <numbers>

namespace cuberef::passes::math {
namespace {

Term power_of_two(Term biased_exponent) {
    return (biased_exponent << 23).reinterpret(Scalar::F32);
}

/// exp(x) as `fraction` times 2^n.
struct SplitExp {
    Term fraction;
    /// n + 254 in its low bits.
    Term exponent;

    /// 2^n, if that is a normal number.
    Term scale() const { return power_of_two(exponent - 127); }
};

SplitExp split_exp(Term x) {
    static constexpr std::array exp_of_rest{1.0,         1.0,           0x1.fffffap-2, 0x1.555492p-3,
                                            0x1.555ap-5, 0x1.12398ep-7, 0x1.697a82p-10};
    // Adding it rounds to an integer, and leaves that in the low bits.
    constexpr double rounder = 0x1.8p23 + 254;
    constexpr double ln2_as_f32 = static_cast<float>(std::numbers::ln2);
    const Term shifted = fma(x, std::numbers::log2e, rounder);
    const Term n = shifted - rounder;
    const Term rest = fma(n, ln2_as_f32 - std::numbers::ln2, fma(n, -ln2_as_f32, x));
    return {polynomial(rest, exp_of_rest), bits_of(shifted)};
}

/// `ordinary` where `x` is positive and finite, and otherwise the logarithm of `x`.
Term with_special_logs(Term x, Term ordinary) {
    const Term at_zero = select(equal(x, 0), -infinity, ordinary);
    const Term below_zero = select(x < 0, not_a_number, at_zero);
    return select(x < infinity, below_zero, abs(x));
}

/// The logarithm of `fraction` times 2^`exponent`, in f32.
Term join_log(Term fraction, Term exponent) {
    // (log1p(f) - f) / f^2
    static constexpr std::array log_tail{-0x1.fffffap-2, 0x1.55555p-2,   -0x1.0003b2p-2,
                                         0x1.99a3e2p-3,  -0x1.543adcp-3, 0x1.227a9cp-3,
                                         -0x1.0ea8f2p-3, 0x1.07e204p-3,  -0x1.39cf48p-4};
    const Term f = fraction - 1;
    const Term square = f * f;
    return fma(exponent, std::numbers::ln2, fma(polynomial(f, log_tail), square, f));
}

} // namespace

Term exp_f32(Term x) {
    const SplitExp split = split_exp(x);
    return unless(abs(x) > 87, split.fraction * split.scale(), [&] {
        // Applied in two halves, 2^n reaches both the subnormals and infinity.
        const Term half = split.exponent >> 1;
        const Term halfway = split.fraction * power_of_two(half);
        const Term whole = halfway * power_of_two(split.exponent - half);
        const Term capped = select(x > 89, infinity, whole);
        return select(x < -104, 0, capped);
    });
}

Term tanh_f32(Term x) {
    // (tanh(x) / x - 1) / x^2, in x^2 up to 1.
    static constexpr std::array small_tanh{-0x1.55553p-2,  0x1.110a8ep-3, -0x1.b94678p-5, 0x1.5f7dccp-6,
                                           -0x1.02ef14p-7, 0x1.29cb5p-9,  -0x1.6fb15p-12};
    const Term magnitude = at_most(abs(x), 10);
    const Term square = magnitude * magnitude;
    const Term small = fma(magnitude, square * polynomial(square, small_tanh), magnitude);
    const SplitExp split = split_exp(magnitude + magnitude);
    const Term large = 1 - 2 / fma(split.fraction, split.scale(), 1);
    const Term positive = select(magnitude < 1, small, large);
    return positive * flip_sign(x.like(1), bits_of(x));
}

Term log_f32(Term x) {
    const SplitLog split = split_log(x);
    const Term usual = join_log(split.fraction, split.exponent);
    return unless(is_outside(x, 0x1p-126, infinity), usual, [&] {
        const SplitLog normal = split_log(x * 0x1p23);
        return with_special_logs(x, join_log(normal.fraction, normal.exponent - 23));
    });
}

// With s = f / (2 + f), log1p(f) = 2 atanh(s) = f - f^2 / 2 + s (f^2 / 2 + 2 s^2 / 3 + 2 s^4 / 5 + ...).
Term log1p_f64(Term x) {
    static constexpr std::array series{2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                       2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    const auto [sum, lost] = exact_sum(x, x.like(1));
    const auto [fraction, exponent] = split_log(sum);
    const Term unscaled = equal(exponent, 0);
    const Term f = select(unscaled, x, fraction - 1);
    const Term correction = fma(exponent, ln2_low, select(unscaled, 0, lost / sum));

    const Term s = f / (f + 2);
    const Term s_squared = s * s;
    const Term half_f = f * 0.5;
    const Term series_sum = fma(polynomial(s_squared, series), s_squared, half_f * f);
    const Term tail = fma(-half_f, f, fma(s, series_sum, correction));
    const auto [head, head_error] = exact_sum(exponent * ln2_high, f);
    return with_special_logs(sum, select(abs(x) < 0x1p-54, x, head + (head_error + tail)));
}

} // namespace cuberef::passes::math
