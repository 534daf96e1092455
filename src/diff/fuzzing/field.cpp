#include "diff/fuzzing/field.hpp"

#include "diff/job.hpp"
#include "ir/float_format.hpp"

#include <fmt/core.h>

#include <cmath>

namespace cuberef::differ {
namespace {

using text::WideInteger;

/// Numbers a type's values in ascending order.
WideInteger rank_of(Scalar type, u64 bits) {
    if (is_float(type)) return text::float_rank(type, bits);
    return is_signed(type) ? WideInteger{ir::sign_extend(type, bits)} : WideInteger{bits};
}

/// The rank of the least finite value that is at least `bound`, or one past the largest.
WideInteger rank_from(Scalar type, long double bound) {
    if (!is_float(type)) {
        const long double past =
            std::ldexp(1.0L, static_cast<int>(bit_width(type)) - (is_signed(type) ? 1 : 0));
        return static_cast<WideInteger>(std::clamp(std::ceil(bound), is_signed(type) ? -past : 0, past));
    }
    const long double largest = decode_float(type, ir::float_format(type).largest());
    const u64 nearest = encode_float(type, static_cast<double>(std::clamp(bound, -largest, largest)));
    return rank_of(type, nearest) + (decode_float(type, nearest) < bound ? 1 : 0);
}

} // namespace

void Field::refuse(std::string_view cause) const {
    throw InputError(fmt::format("error: parameter `{}` {}", parameter_.name, cause));
}

void Field::set_range(long double low, long double high) {
    const Scalar type = component_of(given_.element());
    if (!is_in(type, family::real))
        refuse(fmt::format("holds {}, which cannot be given a range", to_string(type)));
    if (!(low < high) || rank_from(type, low) >= rank_from(type, high))
        refuse(fmt::format("has no {} from {} up to {}; the upper bound is excluded", to_string(type), low,
                           high));
    range_ = {rank_from(type, low), rank_from(type, high)};
    varies = true;
}

void Field::set_least_length(u32 least) {
    if (!parameter_.is_buffer || parameter_.has_metadata)
        refuse("is not a plain buffer, so its length is fixed");
    if (const std::size_t length = given_.size() / parameter_.type.lanes; least > length)
        refuse(fmt::format("has {} elements in the launch, which is less than {}", length, least));
    least_length_ = least;
}

void Field::encode(std::vector<u8>& input) const {
    const auto append = [&](std::span<const std::byte> bytes) {
        std::ranges::transform(bytes, std::back_inserter(input), std::to_integer<u8>);
    };
    const auto length = static_cast<u32>(given_.size() / parameter_.type.lanes);
    if (least_length_) append(std::as_bytes(std::span(&length, 1)));
    if (varies) append(contents_of(given_));
}

u64 Field::confined(u64 bits) const {
    const Scalar type = component_of(given_.element());
    if (type == Scalar::Bool) return bits & 1;
    const auto [low, high] = range_.value();
    if (const WideInteger rank = rank_of(type, bits); rank >= low && rank < high) return bits;
    const WideInteger rank = low + bits % (high - low);
    return is_float(type) ? text::float_at_rank(type, static_cast<i64>(rank)) : static_cast<u64>(rank);
}

RawBuffer Field::decode(std::span<const u8>& input) const {
    const auto take = [&](void* to, std::size_t wanted, std::size_t bytes) {
        std::memcpy(to, input.data(), wanted);
        input = input.subspan(bytes);
    };
    std::size_t count = given_.size();
    if (least_length_) {
        const u64 most = count / parameter_.type.lanes;
        u32 length = 0;
        take(&length, sizeof length, sizeof length);
        count = (*least_length_ + u32{length - *least_length_} % (most - *least_length_ + 1)) *
                parameter_.type.lanes;
    }
    if (!varies && count == given_.size()) return given_;

    const RawBuffer buffer = RawBuffer(given_.element(), count).with_metadata(given_.metadata());
    const std::span<std::byte> bytes = buffer.bytes();
    if (varies || Argument(given_).history()->complete) buffer.mark_written();
    if (!varies) {
        std::ranges::copy(contents_of(given_).first(bytes.size()), bytes.begin());
        return buffer;
    }
    take(bytes.data(), bytes.size(), contents_of(given_).size());
    if (!range_ && given_.element() != Scalar::Bool) return buffer;
    const std::size_t width = size_of(component_of(given_.element()));
    for (std::size_t at = 0; at < bytes.size(); at += width) {
        u64 bits = 0;
        std::memcpy(&bits, &bytes[at], width);
        bits = confined(bits);
        std::memcpy(&bytes[at], &bits, width);
    }
    return buffer;
}

} // namespace cuberef::differ
