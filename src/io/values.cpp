#include "io/values.hpp"

#include "io/npy.hpp"
#include "io/random.hpp"
#include "ir/float_environment.hpp"

#include <algorithm>

namespace cuberef::io {
namespace {

using text::LaunchValue;
using Kind = LaunchValue::Kind;

/// Appends real scalars to a buffer; a complex number takes two.
class Writer {
public:
    explicit Writer(const RawBuffer& buffer)
        : next_(buffer.bytes().data()), type_(component_of(buffer.element())) {}

    void bits(u64 value) {
        switch (size_of(type_)) {
        case 1: return put(static_cast<u8>(value));
        case 2: return put(static_cast<u16>(value));
        case 4: return put(static_cast<u32>(value));
        default: return put(value);
        }
    }

    void rounded(double value) {
        if (type_ == Scalar::F32) return put(static_cast<f32>(value));
        bits(encode_float(type_, value));
    }

private:
    template <class T>
    void put(T value) {
        std::memcpy(next_, &value, sizeof value);
        next_ += sizeof value;
    }

    std::byte* next_;
    Scalar type_;
};

/// Passes `count` uniform draws between `first` and `first | mask` to `take`, in ascending order. Tossing a
/// coin for each says how many lie in the lower half, so nothing needs sorting.
template <class Take>
void draw_ascending(Random& random, u64 count, u64 first, u64 mask, Take& take) {
    while (count > 1 && mask > 0) {
        const u64 lower = random.heads(count);
        mask >>= 1;
        draw_ascending(random, lower, first, mask, take);
        count -= lower;
        first += mask + 1;
    }
    for (; count > 0; --count)
        take(first | (random.next() & mask));
}

template <class Take>
void draw(Random random, u64 count, bool ascending, Take take) {
    if (ascending) return draw_ascending(random, count, 0, ~u64{0}, take);
    for (; count > 0; --count)
        take(random.next());
}

// A larger draw never gives a smaller value.
void fill_random(const RawBuffer& buffer, const LaunchValue& value, Random random) {
    const Scalar type = component_of(buffer.element());
    const u64 count = buffer.bytes().size() / size_of(type);
    const bool ascending = value.kind == Kind::Sorted;
    Writer writer(buffer);
    if (!is_float(type)) {
        const auto low = static_cast<u64>(value.low);
        const auto range = static_cast<__uint128_t>(value.high - value.low);
        return draw(random, count, ascending,
                    [&](u64 r) { writer.bits(low + static_cast<u64>(range * r >> 64)); });
    }
    const auto at = [&](text::WideInteger rank) {
        return decode_float(type, text::float_at_rank(type, static_cast<i64>(rank)));
    };
    const double low = at(value.low);
    const double last = at(value.high - 1);
    // In halves, because the whole width may overflow.
    const double half_width = at(value.high) / 2 - low / 2;
    draw(random, count, ascending, [&](u64 r) {
        const double half = half_width * (static_cast<double>(static_cast<i64>(r >> 11)) * 0x1p-53);
        writer.rounded(std::min(low + half + half, last));
    });
}

void fill_iota(const RawBuffer& buffer) {
    const Scalar type = buffer.element();
    Writer writer(buffer);
    for (u64 i = 0; i < buffer.size(); ++i) {
        if (is_float(component_of(type)))
            writer.rounded(static_cast<double>(i));
        else
            writer.bits(type == Scalar::Bool ? std::min<u64>(i, 1) : i);
        if (is_complex(type)) writer.bits(0);
    }
}

} // namespace

RawBuffer make_buffer(const LaunchValue& value, Scalar element, std::string_view name) {
    if (value.kind == Kind::File) return read_npy(value.path, element);
    const ir::DefaultFloatEnvironment environment;
    RawBuffer buffer(element, value.count);
    if (value.kind != Kind::Uninit) buffer.mark_written();
    switch (value.kind) {
    case Kind::Zeros: std::ranges::fill(buffer.bytes(), std::byte{0}); break;
    case Kind::Iota: fill_iota(buffer); break;
    case Kind::Uniform:
    case Kind::Sorted: fill_random(buffer, value, Random(name)); break;
    case Kind::Listed: std::ranges::copy(value.bytes, buffer.bytes().begin()); break;
    case Kind::Uninit:
    case Kind::File: break;
    }
    return buffer;
}

} // namespace cuberef::io
