#include "passes/math/narrow_floats.hpp"

#include "passes/math/float_terms.hpp"

namespace cuberef::passes::math {
namespace {

/// How the fields of a narrow format line up with those of f32 or f64.
struct Formats {
    FloatFormat narrow;
    FloatFormat wide;

    unsigned extra_bits() const { return wide.mantissa_bits - narrow.mantissa_bits; }
    unsigned sign_distance() const { return extra_bits() + wide.exponent_bits - narrow.exponent_bits; }
    u64 bias_difference() const {
        return static_cast<u64>(wide.bias() - narrow.bias()) << wide.mantissa_bits;
    }
    /// The wide float whose last place is the narrow format's smallest subnormal.
    u64 subnormal_anchor() const { return bias_difference() + (u64{extra_bits() + 1} << wide.mantissa_bits); }
};

/// ue8m0: the exponent of the power of two at or above the magnitude.
Term encode_scale(Term value) {
    const FloatFormat wide = float_format(Scalar::F64);
    const Term magnitude = bits_of(value.cast(Scalar::F64)) & wide.canonical_nan();
    const Term power = (magnitude + ((u64{1} << wide.mantissa_bits) - 1)) >> wide.mantissa_bits;
    return min(max(power.cast(Scalar::I32) - (wide.bias() - 127), 0), 0xFF).cast(Scalar::U32);
}

Term decode_scale(Term bits) {
    constexpr u32 top_mantissa_bit = 1U << 22;
    // The smallest is a subnormal, and the largest NaN.
    const Term at_an_end = bits - 1 >= 0xFE;
    const Term power = bits << 23;
    return select(at_an_end, power | top_mantissa_bit, power).reinterpret(Scalar::F32);
}

Term encode_from_float(Term value, Scalar type) {
    if (type == Scalar::UE8M0) return encode_scale(value);
    const Formats formats{float_format(type), float_format(value.scalar())};
    const auto& [narrow, wide] = formats;
    const Term bits = bits_of(value);
    const Term magnitude = bits & wide.canonical_nan();

    const Term odd = (magnitude >> formats.extra_bits()) & 1;
    const u64 below_half = (u64{1} << (formats.extra_bits() - 1)) - 1;
    Term rounded = (magnitude + (below_half - formats.bias_difference()) + odd) >> formats.extra_bits();
    if (formats.bias_difference() != 0) {
        const Value anchor = constant(value.scalar(), formats.subnormal_anchor());
        const Term subnormal = bits_of(abs(value) + anchor) - anchor.bits();
        const u64 smallest_normal = formats.bias_difference() + (u64{1} << wide.mantissa_bits);
        rounded = select(magnitude < smallest_normal, subnormal, rounded);
        rounded = min(rounded, narrow.saturates ? narrow.largest() : narrow.infinity());
    }
    const Term encoded = rounded | ((bits >> formats.sign_distance()) & narrow.sign_bit());
    return select(magnitude > wide.infinity(), narrow.canonical_nan(), encoded).cast(Scalar::U32);
}

/// A 64-bit integer as an f64. Bits that do not fit stay as one sticky bit, so that a second rounding is
/// right.
Term to_f64_rounding_to_odd(Term integer) {
    constexpr u64 spare = (u64{1} << 11) - 1;
    const Term sticky = (integer | ((integer & spare) + spare)) & ~spare;
    const Term fits = abs(integer).cast(Scalar::U64) < (u64{1} << 53);
    return select(fits, integer, sticky).cast(Scalar::F64);
}

} // namespace

Term decode_narrow(Term bits, Scalar type) {
    if (type == Scalar::UE8M0) return decode_scale(bits);
    const Formats formats{float_format(type), float_format(Scalar::F32)};
    const auto& [narrow, wide] = formats;
    if (formats.bias_difference() == 0) return (bits << formats.extra_bits()).reinterpret(Scalar::F32);

    const Term magnitude = bits & narrow.canonical_nan();
    const Term aligned = magnitude << formats.extra_bits();
    const Value anchor = constant(Scalar::F32, formats.subnormal_anchor());
    const Term subnormal = bits_of((magnitude | anchor.bits()).reinterpret(Scalar::F32) - anchor);
    const Term normal = aligned + formats.bias_difference();
    const Term finite = select(magnitude < (u64{1} << narrow.mantissa_bits), subnormal, normal);
    const Term special = aligned | wide.infinity();
    const Term positive = select(magnitude > narrow.largest(), special, finite);
    return (positive | ((bits & narrow.sign_bit()) << formats.sign_distance())).reinterpret(Scalar::F32);
}

Term encode_narrow(Term value, Scalar type) {
    if (is_float(value.scalar())) return encode_from_float(value, type);
    // An integer that f32 would round overflows a format of this small range either way.
    const bool f32_suffices =
        float_format(type).bias() < static_cast<int>(float_format(Scalar::F32).mantissa_bits);
    if (f32_suffices) return encode_from_float(value.cast(Scalar::F32), type);
    return encode_from_float(
        size_of(value.scalar()) == 8 ? to_f64_rounding_to_odd(value) : value.cast(Scalar::F64), type);
}

// The sum is rounded to odd, so that it never lands on a false tie.
Term narrow_fma(Term a, Term b, Term c, Scalar wide) {
    const Term factor = a.cast(wide);
    const Term product = factor * b.cast(wide);
    const auto [sum, error] = exact_sum(product, c.cast(wide));
    const Term bits = bits_of(sum);
    const Term rounded_away = (bits ^ bits_of(error)) >> (bit_width(wide) - 1);
    const Term odd = ((bits - rounded_away) | 1).reinterpret(wide);
    return select(abs(error) > 0, odd, sum);
}

} // namespace cuberef::passes::math
