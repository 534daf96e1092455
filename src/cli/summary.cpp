#include "cli/summary.hpp"

#include "ir/float_format.hpp"
#include "text/literal.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cuberef::cli {
namespace {

constexpr std::size_t values_shown = 8;

std::string spell(Scalar type, const std::byte* bytes) {
    const Scalar part = component_of(type);
    if (is_complex(type))
        return to_string(type) + "(" + spell(part, bytes) + ", " + spell(part, bytes + size_of(part)) + ")";
    u64 bits = 0;
    std::memcpy(&bits, bytes, size_of(type));
    const double value = is_float(type) ? decode_float(type, bits) : 0;
    if (std::isnan(value)) return "nan";
    if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
    return text::spell_scalar(type, bytes);
}

/// Compares every type by its bits, which is exact and needs no decoding.
template <class Bits>
void scan(const RawBuffer& buffer, Summary& summary) {
    const Scalar type = component_of(buffer.element());
    const bool floating = is_float(type);
    const ir::FloatFormat format = ir::float_format(type);
    const u64 top_bit = floating ? format.sign_bit() : u64{1} << (8 * sizeof(Bits) - 1);
    const u64 sign = floating || is_signed(type) ? top_bit : 0;
    const u64 last_number = format.has_infinity ? format.infinity() : format.largest();

    const std::byte* lowest = nullptr;
    const std::byte* highest = nullptr;
    u64 low = ~u64{0};
    u64 high = 0;
    u64 checksum = buffer.size();
    const std::span<const std::byte> bytes = buffer.bytes();
    for (const std::byte* at = bytes.data(); at != bytes.data() + bytes.size(); at += sizeof(Bits)) {
        Bits bits = 0;
        std::memcpy(&bits, at, sizeof bits);
        checksum = (std::rotl(checksum, 29) ^ bits) * 0x9E3779B97F4A7C15;
        // Floats of 4 and 6 bits ignore the rest of their byte.
        bits &= static_cast<Bits>(2 * top_bit - 1);
        if (floating && (bits & ~sign) > last_number) {
            ++summary.nans;
            continue;
        }
        const u64 reversed = floating ? (sign - 1) * static_cast<u64>((bits & sign) != 0) : 0;
        const u64 order = bits ^ sign ^ reversed;
        if (order <= low) std::tie(low, lowest) = std::pair(order, at);
        if (order >= high) std::tie(high, highest) = std::pair(order, at);
    }
    summary.checksum = checksum;
    if (!lowest || !highest || is_in(buffer.element(), family::boolean | family::complex | family::packed))
        return;
    summary.min = spell(type, lowest);
    summary.max = spell(type, highest);
}

} // namespace

Summary summarise(std::string name, const RawBuffer& buffer) {
    const Scalar type = buffer.element();
    Summary summary{std::move(name), type, buffer.size()};
    for (std::size_t i = 0; i < std::min(buffer.size(), values_shown); ++i)
        summary.first.push_back(spell(type, &buffer.bytes()[i * size_of(type)]));
    switch (size_of(component_of(type))) {
    case 1: scan<u8>(buffer, summary); break;
    case 2: scan<u16>(buffer, summary); break;
    case 4: scan<u32>(buffer, summary); break;
    default: scan<u64>(buffer, summary); break;
    }
    return summary;
}

} // namespace cuberef::cli
