#include "ir/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace cuberef {

// Rounds in integers, so that the host's rounding and flush modes do not matter.
u64 encode_float(Scalar type, double value) {
    constexpr ir::FloatFormat wide = ir::float_format(Scalar::F64);
    const ir::FloatFormat format = ir::float_format(type);
    const u64 bits = std::bit_cast<u64>(value);
    const u64 magnitude = bits & ~wide.sign_bit();
    if (magnitude > wide.infinity()) return format.canonical_nan();
    if (type == Scalar::F64) return bits;

    const u64 implicit_one = u64{1} << wide.mantissa_bits;
    if (type == Scalar::UE8M0) {
        const auto power = static_cast<int>((magnitude + implicit_one - 1) >> wide.mantissa_bits);
        return std::clamp(power - wide.bias() + format.bias(), 0, 0xFF);
    }
    const u64 significand = (magnitude & (implicit_one - 1)) | implicit_one;
    const int exponent = static_cast<int>(magnitude >> wide.mantissa_bits) - wide.bias() + format.bias();
    const int dropped =
        std::min(63, static_cast<int>(wide.mantissa_bits - format.mantissa_bits) + std::max(0, 1 - exponent));
    const u64 rounded =
        (significand + (u64{1} << (dropped - 1)) - 1 + ((significand >> dropped) & 1)) >> dropped;
    const u64 encoded = (static_cast<u64>(std::max(exponent, 1) - 1) << format.mantissa_bits) + rounded;
    const u64 sign = bits == magnitude ? 0 : format.sign_bit();
    return sign | std::min(encoded, format.saturates ? format.largest() : format.infinity());
}

double decode_float(Scalar type, u64 bits) {
    if (type == Scalar::F64) return std::bit_cast<double>(bits);
    const ir::FloatFormat format = ir::float_format(type);
    const u64 magnitude = bits & format.canonical_nan();
    const double sign = (bits & format.sign_bit()) != 0 ? -1.0 : 1.0;
    if (magnitude > format.largest()) {
        const bool infinite = format.has_infinity && magnitude == format.infinity();
        return infinite ? sign * std::numeric_limits<double>::infinity()
                        : std::numeric_limits<double>::quiet_NaN();
    }
    const u64 implicit_one = u64{1} << format.mantissa_bits;
    const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
    if (type == Scalar::UE8M0) return std::ldexp(1.0, exponent - format.bias());
    const auto significand =
        static_cast<i64>((magnitude & (implicit_one - 1)) | (exponent > 0 ? implicit_one : 0));
    return sign * std::ldexp(static_cast<double>(significand),
                             std::max(exponent, 1) - format.bias() - static_cast<int>(format.mantissa_bits));
}

} // namespace cuberef
