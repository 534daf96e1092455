#include "dsl/literal.hpp"

#include "ir/diagnostic.hpp"
#include "ir/float_format.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

namespace cuberef::dsl {
namespace {

/// Cuts a magnitude to 53 bits so that the conversion to double is exact in any rounding mode.
/// For a narrower float, a sticky bit leaves the only rounding to `encode_float`.
double exact_double(u64 magnitude, Scalar type) {
    const int excess = std::bit_width(magnitude) - 53;
    if (excess <= 0) return static_cast<double>(static_cast<i64>(magnitude));
    const u64 rest = magnitude & ((u64{1} << excess) - 1);
    u64 kept = magnitude >> excess;
    if (type == Scalar::F64)
        kept += rest + (kept & 1) > u64{1} << (excess - 1) ? 1 : 0;
    else
        kept |= rest != 0 ? 1 : 0;
    return std::ldexp(static_cast<double>(static_cast<i64>(kept)), excess);
}

std::optional<u64> float_bits(double value, Scalar type) {
    const ir::FloatFormat format = ir::float_format(type);
    const u64 bits = encode_float(type, value);
    const bool overflows = format.saturates ? std::abs(value) > decode_float(type, format.largest())
                                            : std::isfinite(value) && std::isinf(decode_float(type, bits));
    const bool lacks = std::isnan(value) ? !format.has_nan : type == Scalar::UE8M0 && value <= 0;
    return overflows || lacks ? std::nullopt : std::optional(bits);
}

ir::Value real_value(const ir::Builder& builder, ir::Value given, Scalar type) {
    if (given.scalar() == type) return given;
    const auto fitting = [&](std::optional<u64> bits, auto shown) {
        if (!bits)
            ir::reject(builder.kernel(), builder.location(),
                       fmt::format("{} does not fit {}", shown, to_string(type)));
        return ir::constant(type, *bits);
    };
    if (is_float(given.scalar())) {
        const double value = decode_float(given.scalar(), given.bits());
        return fitting(float_bits(value, type), value);
    }

    const i64 extended = ir::sign_extend(given.scalar(), given.bits());
    const bool negative = is_signed(given.scalar()) && extended < 0;
    const u64 magnitude = negative ? 0 - static_cast<u64>(extended) : given.bits();
    const u64 largest = ir::value_mask(type) >> (is_signed(type) ? 1 : 0);
    std::optional<u64> bits;
    if (is_float(type))
        bits = float_bits(exact_double(magnitude, type) * (negative ? -1 : 1), type);
    else if (negative ? is_signed(type) && magnitude - 1 <= largest : magnitude <= largest)
        bits = negative ? 0 - magnitude : magnitude;
    return negative ? fitting(bits, extended) : fitting(bits, magnitude);
}

} // namespace

ir::Value literal_value(ir::Builder& builder, const Literal& literal, Scalar type) {
    const Scalar given = component_of(literal.type);
    const auto part = [&](u64 bits) {
        return real_value(builder, ir::constant(given, bits), component_of(type));
    };
    if (!is_complex(type)) return part(literal.bits[0]);
    const u64 imaginary = literal.type == Scalar::C32 ? literal.bits[0] >> 32 : literal.bits[1];
    return builder.apply(ir::Opcode::MakeComplex, {part(literal.bits[0]), part(imaginary)});
}

} // namespace cuberef::dsl
