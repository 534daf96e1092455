#include "passes/math/float_terms.hpp"
#include "passes/math/real_functions.hpp"

#include <numbers>

namespace cuberef::passes::math {
namespace {

/// sin(x + `phase` pi) for a phase of 0 or 1/2. Working in f64 takes no more ops than carrying the reduced
/// argument as two f32, needs only one polynomial, and reaches much larger arguments.
Term shifted_sine(Term narrow, double phase) {
    // sin(r) / r, in r^2 up to a little over (pi / 2)^2.
    static constexpr std::array sine_ratio{1.0, -0x1.55554bbb1e92ep-3, 0x1.110ed13c4965p-7,
                                           -0x1.9f6f8dd156224p-13, 0x1.5db758baa9d2ap-19};
    constexpr double pi_low = 0x1.1a62633145c07p-53;
    // Adding it rounds to an integer, and leaves that in the low bits.
    constexpr double rounder = 0x1.8p52;

    const Term x = narrow.cast(Scalar::F64);
    const Term shifted =
        phase == 0 ? fma(x, std::numbers::inv_pi, rounder) : fma(x, std::numbers::inv_pi, phase) + rounder;
    const Term whole = shifted - rounder;
    const Term half_turns = phase == 0 ? whole : whole - phase;
    const Term rest = fma(half_turns, -pi_low, fma(half_turns, -std::numbers::pi, x));
    const Term ratio = polynomial(rest * rest, sine_ratio);
    return (flip_sign(rest, bits_of(shifted) << 63) * ratio).cast(Scalar::F32);
}

Term sine_or_cosine(Opcode code, Term x) {
    const Term usual = shifted_sine(x, code == Opcode::Cos ? 0.5 : 0);
    return unless(abs(x) > 0x1p40, usual, [&] { return through_f64(code, x); });
}

} // namespace

Term sin_f32(Term x) {
    return sine_or_cosine(Opcode::Sin, x);
}

Term cos_f32(Term x) {
    return sine_or_cosine(Opcode::Cos, x);
}

} // namespace cuberef::passes::math
