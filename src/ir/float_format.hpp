#pragma once

#include <cuberef/type.hpp>

namespace cuberef::ir {

/// The layout of a binary float: sign, exponent, mantissa.
struct FloatFormat {
    unsigned exponent_bits;
    unsigned mantissa_bits;
    /// Without it, only the all-ones magnitude is NaN and the rest of the top binade is finite.
    bool has_infinity;
    /// Overflow and infinity convert to the largest finite value.
    bool saturates;
    /// Without it, every code is finite, and NaN converts to the largest.
    bool has_nan = true;

    constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    constexpr u64 sign_bit() const { return u64{1} << (exponent_bits + mantissa_bits); }
    constexpr u64 canonical_nan() const { return sign_bit() - 1; }
    constexpr u64 infinity() const { return sign_bit() - (u64{1} << mantissa_bits); }
    constexpr u64 largest() const {
        return (has_infinity ? infinity() : canonical_nan()) - (has_nan ? 1 : 0);
    }
};

/// Only for a type that `is_float`.
constexpr FloatFormat float_format(Scalar type) {
    switch (type) {
    case Scalar::F16: return {5, 10, true, false};
    case Scalar::BF16: return {8, 7, true, false};
    case Scalar::Flex32:
    case Scalar::TF32:
    case Scalar::F32: return {8, 23, true, false};
    case Scalar::E4M3: return {4, 3, false, true};
    case Scalar::E5M2: return {5, 2, true, true};
    case Scalar::E2M3: return {2, 3, false, true, false};
    case Scalar::E3M2: return {3, 2, false, true, false};
    case Scalar::E2M1: return {2, 1, false, true, false};
    // It has no sign, zero or subnormals, so its conversions are written apart.
    case Scalar::UE8M0: return {8, 0, false, true};
    default: return {11, 52, true, false};
    }
}

} // namespace cuberef::ir
