// Each gives the bits of the f64 library function rounded to f32, several times sooner. It estimates the
// result in f64, and asks the library only for special operands and where the estimate could round either
// way.
#include "passes/math/float_terms.hpp"
#include "passes/math/real_functions.hpp"

#include <numbers>

namespace cuberef::passes::math {
namespace {

/// Every estimate is within this many of its own last places.
constexpr u32 most_error = 1U << 15;

/// Whether a normal f32 cannot be rounded from the estimate.
Term is_near_tie(Term estimate) {
    constexpr u32 dropped = (1U << 29) - 1;
    constexpr u32 tie = 1U << 28;
    return ((bits_of(estimate).cast(Scalar::U32) + (most_error - tie)) & dropped) < 2 * most_error;
}

Term unless_in_doubt(Term doubt, Term estimate, Opcode code, Term a, Term b) {
    return unless(doubt, estimate.cast(Scalar::F32), [&] {
        const Term wide = a.cast(Scalar::F64);
        return wide.apply(code, b.cast(Scalar::F64)).cast(Scalar::F32);
    });
}

/// 1, `sign` / 3, 1 / 5, `sign` / 7, ...: the series of atanh, or with -1 of atan, in the square.
template <std::size_t terms>
constexpr std::array<double, terms> odd_reciprocals(double sign) {
    std::array<double, terms> series{};
    for (std::size_t i = 0; i < terms; ++i)
        series[i] = (i % 2 == 0 ? 1 : sign) / static_cast<double>(2 * i + 1);
    return series;
}

/// For a positive normal number.
Term logarithm(Term x) {
    static constexpr auto series = odd_reciprocals<10>(1);
    const auto [fraction, exponent] = split_log(x);
    const Term above = fraction - 1;
    const Term s = above / (fraction + 1);
    const Term twice = s + s;
    return fma(exponent, std::numbers::ln2, twice * polynomial(s * s, series));
}

/// For a magnitude below 700.
Term exponential(Term x) {
    static constexpr auto series = [] {
        std::array<double, 12> reciprocal_factorials{1};
        for (std::size_t i = 1; i < reciprocal_factorials.size(); ++i)
            reciprocal_factorials[i] = reciprocal_factorials[i - 1] / static_cast<double>(i);
        return reciprocal_factorials;
    }();
    // Adding it rounds to an integer, and leaves that in the low bits.
    constexpr double rounder = 0x1.8p52 + 1023;
    const Term shifted = fma(x, std::numbers::log2e, rounder);
    const Term fraction = polynomial(fma(shifted - rounder, -std::numbers::ln2, x), series);
    return fraction * (bits_of(shifted) << 52).reinterpret(Scalar::F64);
}

} // namespace

Term powf_f32(Term x, Term y) {
    const Term size = abs(x);
    const Term power = logarithm(size.cast(Scalar::F64));
    const Term exponent = power * y.cast(Scalar::F64);
    const Term half = y * 0.5;
    const Term is_odd = unequal(half, half.apply(Opcode::Trunc));
    const Term is_negative = x < 0;
    const Term magnitude = exponential(exponent);
    const Term estimate = select(is_negative & is_odd, -magnitude, magnitude);

    const Term has_no_sign = is_negative & unequal(y, y.apply(Opcode::Trunc));
    const Term is_extreme = !(abs(exponent) < 87);
    const Term is_special = is_outside(size, 0x1p-149, infinity) | is_extreme;
    const Term doubt = has_no_sign | is_special;
    return unless_in_doubt(doubt | is_near_tie(estimate), estimate, Opcode::Powf, x, y);
}

Term atan2_f32(Term y, Term x) {
    static constexpr auto series = odd_reciprocals<15>(-1);
    const Term rise = abs(y).cast(Scalar::F64);
    const Term run = abs(x).cast(Scalar::F64);
    const Term is_steep = rise > run;
    const Term less = select(is_steep, run, rise);
    const Term more = select(is_steep, rise, run);
    const Term is_turned = less > more * (std::numbers::sqrt2 - 1);
    const Term above = select(is_turned, less - more, less);
    const Term t = above / select(is_turned, less + more, more);
    const Term turn = select(is_turned, t.like(std::numbers::pi / 4), 0);
    const Term in_octant = fma(t, polynomial(t * t, series), turn);
    const Term in_quadrant = select(is_steep, std::numbers::pi / 2 - in_octant, in_octant);
    const Term looks_back = bits_of(x).cast(Scalar::I32) < 0;
    const Term angle = select(looks_back, std::numbers::pi - in_quadrant, in_quadrant);

    const Term is_normal = angle >= 0x1p-126;
    const Term is_special = !(is_normal | equal(angle, 0));
    const Term doubt = is_special | is_near_tie(angle);
    const Term sign = flip_sign(y.like(1), bits_of(y)).cast(Scalar::F64);
    return unless_in_doubt(doubt, angle * sign, Opcode::Atan2, y, x);
}

Term hypot_f32(Term a, Term b) {
    const Term x = a.cast(Scalar::F64);
    const Term y = b.cast(Scalar::F64);
    const Term estimate = sqrt(fma(x, x, y * y));
    const Term is_normal = estimate >= 0x1p-126;
    const Term is_special = !(is_normal | equal(estimate, 0));
    return unless_in_doubt(is_special | is_near_tie(estimate), estimate, Opcode::Hypot, a, b);
}

// A quotient this small cannot round up to a whole number, so the remainder is exact.
Term fmod_f32(Term a, Term b) {
    const Term x = abs(a).cast(Scalar::F64);
    const Term y = abs(b).cast(Scalar::F64);
    const Term quotient = (x / y).apply(Opcode::Trunc);
    const Term rest = fma(-quotient, y, x);
    const Term is_small = quotient < 0x1p28;
    const Term doubt = !(is_small & (rest >= 0));
    return unless_in_doubt(doubt, rest * flip_sign(a.like(1), bits_of(a)).cast(Scalar::F64), Opcode::Fmod, a,
                           b);
}

} // namespace cuberef::passes::math
