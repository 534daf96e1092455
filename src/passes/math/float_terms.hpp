#pragma once

#include "ir/float_format.hpp"
#include "ir/term.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <span>

/// Small formulas on f32 and f64 terms, from which the others are built.
namespace cuberef::passes::math {

using namespace ir;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The bits of `x` as an unsigned integer, for a formula whose result is the same whichever NaN `x` is.
inline Term bits_of(Term x) {
    const Op op{.code = Opcode::Reinterpret,
                .type = unsigned_of_size(size_of(x.scalar())),
                .guarded = true,
                .operands = {x}};
    return x.like(x.builder().append(op).front());
}

/// `x`, negated if the top bit of `sign` is set. It is raw bits: a NaN must not reach a result.
inline Term flip_sign(Term x, Term sign) {
    return (bits_of(x) ^ (sign & float_format(x.scalar()).sign_bit())).reinterpret(x.scalar());
}

/// Unlike `min`, this keeps a NaN and is one instruction.
inline Term at_most(Term x, double limit) {
    return select(x > limit, limit, x);
}

/// Whether `x` is a NaN, negative, or not from `low` up to just below `high`. It takes two integer ops.
inline Term is_outside(Term x, double low, double high) {
    const u64 first = number(x.scalar(), low).bits();
    return bits_of(x) - first >= number(x.scalar(), high).bits() - first;
}

/// `usual`, except in the units where `rare` holds; only those compute `exception`.
template <class Exception>
Term unless(Term rare, Term usual, const Exception& exception) {
    return branch(rare, exception, [&] { return usual; });
}

/// Horner's rule. The constant coefficient comes first.
inline Term polynomial(Term x, std::span<const double> coefficients) {
    Term sum = x.like(coefficients.back());
    for (std::size_t i = coefficients.size() - 1; i-- > 0;)
        sum = fma(sum, x, coefficients[i]);
    return sum;
}

/// A positive normal number as `fraction`, from sqrt(1/2) to sqrt(2), times 2^`exponent`.
struct SplitLog {
    Term fraction;
    Term exponent;
};

inline SplitLog split_log(Term x) {
    const unsigned mantissa_bits = float_format(x.scalar()).mantissa_bits;
    const Term bits = bits_of(x).cast(x.scalar() == Scalar::F32 ? Scalar::I32 : Scalar::I64);
    const Term exponent = (bits - number(x.scalar(), std::numbers::sqrt2 / 2).bits()) >> mantissa_bits;
    const Term fraction = (bits - (exponent << mantissa_bits)).reinterpret(x.scalar());
    return {fraction, exponent.cast(Scalar::I32).cast(x.scalar())};
}

/// A rounded result, and exactly what the rounding lost.
struct Exact {
    Term rounded;
    Term error;
};

inline Exact exact_sum(Term a, Term b) {
    const Term sum = a + b;
    const Term from_b = sum - a;
    const Term lost_of_a = a - (sum - from_b);
    return {sum, lost_of_a + (b - from_b)};
}

inline Exact exact_product(Term a, Term b) {
    const Term product = a * b;
    return {product, fma(a, b, -product)};
}

inline Term larger_magnitude(Term a, Term b) {
    const Term first = abs(a);
    return max(first, abs(b));
}

/// `range_root` is 1, or 2 to the power of this or its negative.
inline constexpr int range_step = 300;

/// For two f64: a power of two whose square, as a factor, brings the larger magnitude within 2^-480 to
/// 2^480, where its own square and that square's rounding error fit.
inline Term range_root(Term a, Term b) {
    const Term larger = larger_magnitude(a, b);
    const Term up = select(larger < 0x1p-480, a.like(std::ldexp(1.0, range_step)), 1);
    return select(larger > 0x1p480, std::ldexp(1.0, -range_step), up);
}

} // namespace cuberef::passes::math
