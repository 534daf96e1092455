#include "generate/contents.hpp"

#include "io/random.hpp"
#include "io/values.hpp"
#include "ir/float_format.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::generate {
namespace {

using Kind = text::LaunchValue::Kind;

bool has_sign_and_mantissa(Scalar type) {
    return is_float(type) && type != Scalar::UE8M0;
}

/// The bits that a value may have set.
u64 valid_bits(Scalar type) {
    return has_sign_and_mantissa(type) ? ir::float_format(type).sign_bit() * 2 - 1 : ir::value_mask(type);
}

/// Floats lie between 1/8 and 32 in magnitude, with every bit of the mantissa in use.
u64 ordinary_from(Scalar type, u64 random) {
    if (type == Scalar::UE8M0) return 124 + random % 8;
    if (is_signed(type)) return random % 128 - 64;
    if (is_integer(type)) return random % 128;
    if (!is_in(type, family::floating)) return random;
    const ir::FloatFormat format = ir::float_format(type);
    const u64 exponent = format.bias() - 3 + (random >> 52) % 8;
    return (random & ~format.infinity()) | exponent << format.mantissa_bits;
}

u64 float_edge(const Choices& choose, Scalar type) {
    const ir::FloatFormat format = ir::float_format(type);
    const u64 least_normal = u64{1} << format.mantissa_bits;
    const u64 sign = choose.one_in(3) ? format.sign_bit() : 0;
    switch (choose.below(4)) {
    case 0: return sign | encode_float(type, choose.among({0.0, 0.0, 1.0, 2.0, 0.5, 1.5, 2.5, 3.0, 0.1}));
    case 1:
        return sign | choose.among<u64>({1, least_normal - 1, least_normal, format.largest(),
                                         format.infinity(), format.infinity()});
    case 2:
        return sign | choose.among<u64>({0, format.canonical_nan(), format.infinity() | least_normal / 2,
                                         format.infinity() + 1});
    default: break;
    }
    // Beside the limits of other types and of the math functions.
    const double limit = choose.among({1.0,
                                       128.0,
                                       256.0,
                                       448.0,
                                       32768.0,
                                       65504.0,
                                       65536.0,
                                       0x1p24,
                                       0x1p31,
                                       0x1p32,
                                       0x1p53,
                                       0x1p63,
                                       0x1p64,
                                       0x1p-14,
                                       0x1p-25,
                                       0x1p-126,
                                       0x1p128,
                                       3.141592653589793,
                                       1.5707963267948966,
                                       88.72284,
                                       709.782712893384});
    return sign | (encode_float(type, limit) + choose.below(3) - 1);
}

u64 integer_edge(const Choices& choose, Scalar type) {
    const u32 width = bit_width(type);
    const u64 top = u64{1} << (width - 1);
    switch (choose.below(4)) {
    case 0: return choose.among<u64>({0, 1, 2, width - 1, width, width + 1});
    case 1: return choose.among<u64>({~u64{0}, ~u64{0}, ~u64{1}, top, top, top - 1, top + 1});
    case 2: return choose.near_power_of_two(width);
    default: return 0 - choose.near_power_of_two(width);
    }
}

RawBuffer generated(Kind kind, Scalar type, std::size_t count) {
    RawBuffer buffer = io::make_buffer({.kind = kind, .count = count}, type, {});
    buffer.mark_written();
    return buffer;
}

template <class Bits, class Source>
void fill_as(std::span<std::byte> bytes, const Source& source) {
    for (std::size_t i = 0; i < bytes.size() / sizeof(Bits); ++i) {
        const auto bits = static_cast<Bits>(source(i));
        std::memcpy(&bytes[i * sizeof bits], &bits, sizeof bits);
    }
}

template <class Source>
RawBuffer filled(Scalar type, std::size_t count, const Source& source) {
    RawBuffer buffer(type, count);
    switch (size_of(component_of(type))) {
    case 1: fill_as<u8>(buffer.bytes(), source); break;
    case 2: fill_as<u16>(buffer.bytes(), source); break;
    case 4: fill_as<u32>(buffer.bytes(), source); break;
    default: fill_as<u64>(buffer.bytes(), source);
    }
    buffer.mark_written();
    return buffer;
}

} // namespace

u64 edge_value(const Choices& choose, Scalar type) {
    if (type == Scalar::Bool) return choose.below(2);
    return (has_sign_and_mantissa(type) ? float_edge(choose, type) : integer_edge(choose, type)) &
           valid_bits(type);
}

u64 ordinary_value(const Choices& choose, Scalar type) {
    const u64 random = is_in(type, family::floating) ? choose.bits() : choose.below(256);
    return ordinary_from(type, random) & valid_bits(type);
}

RawBuffer buffer_of(Scalar type, std::span<const std::byte> bytes) {
    RawBuffer buffer(type, bytes.size() / size_of(type));
    std::ranges::copy(bytes.first(buffer.bytes().size()), buffer.bytes().begin());
    buffer.mark_written();
    return buffer;
}

RawBuffer buffer_of(Scalar type, std::size_t count, const std::function<u64(std::size_t)>& bits) {
    return filled(type, count, bits);
}

RawBuffer zeros(Scalar type, std::size_t count) {
    return generated(Kind::Zeros, type, count);
}

RawBuffer iota(Scalar type, std::size_t count) {
    return generated(Kind::Iota, type, count);
}

RawBuffer any_contents(const Choices& choose, Scalar type, std::size_t count) {
    const Scalar part = component_of(type);
    // Of every 8 values, so many are edge values, and the others are ordinary or any bits.
    const u32 edge_share = choose.among({0U, 0U, 1U, 2U, 4U, 8U});
    const bool any_bits = choose.one_in(is_integer(part) ? 2 : 5);
    const u32 seed = choose.below(1 << 16);
    std::array<u64, 32> edges{};
    if (edge_share > 0)
        std::ranges::generate(edges,
                              [part, own = Choices::from_seed(seed)] { return edge_value(own, part); });
    io::Random random(seed);
    return filled(type, count, [&, valid = valid_bits(part)](std::size_t) {
        const u64 drawn = random.next();
        if (drawn >> 61 < edge_share) return edges[drawn % edges.size()];
        return (any_bits ? std::rotl(drawn, 3) ^ drawn : ordinary_from(part, drawn * 9)) & valid;
    });
}

std::string spell_contents(const RawBuffer& contents, bool is_buffer) {
    const Scalar type = contents.element();
    const std::span<const std::byte> bytes = contents.bytes();
    if (!is_buffer) return text::spell_scalar(type, bytes.data());
    if (std::ranges::equal(bytes, zeros(type, contents.size()).bytes()))
        return fmt::format("zeros({})", contents.size());
    if (std::ranges::equal(bytes, iota(type, contents.size()).bytes()))
        return fmt::format("iota({})", contents.size());
    std::string list;
    for (std::size_t i = 0; i < contents.size(); ++i)
        list += (i > 0 ? ", " : "") + text::spell_scalar(type, &bytes[i * size_of(type)]);
    return "[" + list + "]";
}

} // namespace cuberef::generate
