#include "ir/asynchrony.hpp"
#include "ir/tensor_map.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef {
namespace {

using namespace ir;

struct SwizzlePattern {
    u32 span, mask, shift, flip;
};

/// Indexed by `Swizzle`.
constexpr auto patterns = std::to_array<SwizzlePattern>({{0, 0, 0, 0},
                                                         {32, 1, 4, 0},
                                                         {64, 3, 4, 0},
                                                         {128, 7, 4, 0},
                                                         {128, 3, 5, 0},
                                                         {128, 3, 5, 1},
                                                         {128, 1, 6, 0}});

/// The NaN that the card fills in repeats these bytes at every width.
constexpr u32 nan_fill = 0x7FF77FF7;
/// What a barrier can count.
constexpr u64 most_copied_bytes = (1U << 20) - 1;

template <class... Parts>
void require(bool holds, fmt::format_string<Parts...> need, Parts&&... parts) {
    if (!holds)
        throw InputError("error: a tensor map needs " + fmt::format(need, std::forward<Parts>(parts)...));
}

template <class Range>
void require_list(std::string_view what, const Range& numbers, std::size_t count, i64 least, i64 most) {
    const auto fits = [&](i64 number) { return number >= least && number <= most; };
    require(numbers.size() == count && std::ranges::all_of(numbers, fits),
            "{} of {} number{} from {} to {}, not [{}]", what, count, count == 1 ? "" : "s", least, most,
            fmt::join(numbers, ", "));
}

class Description {
public:
    Description(Scalar element, std::span<const u64> shape, const TensorMapOptions& options)
        : element_(element), shape_(shape), options_(options), rank_(static_cast<u32>(shape.size())),
          group_bytes_(16 * static_cast<u32>(options.interleave)), steps_(options.element_strides) {
        if (steps_.empty()) steps_.assign(rank_, 1);
    }

    std::vector<u64> words(std::span<const u64> strides) {
        check_tensor(strides);
        words_.resize(description_words(rank_));
        for (u32 d = 0; d < rank_; ++d)
            set_axis(d, {1, 0, 1, 1, -1});
        options_.format == TensorMapFormat::Tiled ? tiled() : im2col();
        return std::move(words_);
    }

private:
    using Axis = std::array<i64, map_axis_word::count>;

    void check_tensor(std::span<const u64> strides) const {
        require(options_.format <= TensorMapFormat::Im2colWide && options_.interleave <= Interleave::B32 &&
                    options_.swizzle <= Swizzle::B128Atom64,
                "a known format, interleave and swizzle");
        require(size_of(element_) <= 8, "elements of at most 8 bytes, not {}", to_string(element_));
        const u32 least = options_.format != TensorMapFormat::Tiled || group_bytes_ > 0 ? 3 : 1;
        require(rank_ >= least && rank_ <= most_map_axes, "{} to {} axes{}, not {}", least, most_map_axes,
                least > 1 ? " for im2col or interleaving" : "", rank_);
        require_list("a shape", shape_, rank_, 1, i64{1} << 32);
        const u32 alignment = std::max(16U, group_bytes_);
        const auto aligned = [&](u64 stride) {
            return stride < u64{1} << 40 && stride * size_of(element_) % alignment == 0;
        };
        require(strides.size() == rank_ && strides.back() == 1 &&
                    std::ranges::all_of(strides.first(rank_ - 1), aligned),
                "a last stride of 1, and others that are multiples of {} bytes, not [{}] of {}", alignment,
                fmt::join(strides, ", "), to_string(element_));
        require_list("element strides", steps_, rank_, 1, 8);
        require(!options_.nan_fill || is_in(element_, family::floating),
                "floats of 16 bits or more to fill with NaN, not {}", to_string(element_));
    }

    void set_axis(u32 d, const Axis& axis) {
        for (u32 i = 0; i < axis.size(); ++i)
            words_[map_word::first_axis + d * map_axis_word::count + i] = static_cast<u32>(axis[i]);
    }

    /// A copy takes one place on the channel axis: a row of elements, or else one group of them.
    u32 channel_axis() const { return group_bytes_ > 0 ? 1 : rank_ - 1; }

    void tiled() {
        require_list("a box", options_.box, rank_, 1, 256);
        u64 rows = 1;
        for (u32 d = 0; d < rank_; ++d) {
            if (d == channel_axis()) continue;
            set_axis(d, {1, 0, options_.box[d], steps_[d], -1});
            rows *= (options_.box[d] + steps_[d] - 1) / steps_[d];
        }
        set_rows(rows, options_.box.back());
    }

    void im2col() {
        const bool wide = options_.format == TensorMapFormat::Im2colWide;
        require(!wide || (group_bytes_ == 0 &&
                          (options_.swizzle == Swizzle::B64 || options_.swizzle == Swizzle::B128 ||
                           options_.swizzle == Swizzle::B128Atom32)),
                "no interleave, and a swizzle of 64 or 128 bytes with atoms of at most 32 and no flip, for "
                "wide im2col");
        const u32 corners = wide ? 1 : rank_ - 2;
        const i64 reach = i64{1} << (im2col_bits(corners + 2) - 1);
        require_list("a lower corner", options_.lower, corners, -reach, reach - 1);
        require_list("an upper corner", options_.upper, corners, -reach, reach - 1);
        require(options_.channels >= 1 && options_.channels <= 256, "1 to 256 channels, not {}",
                options_.channels);
        require(options_.pixels >= 1 && options_.pixels <= 1024, "1 to 1024 pixels, not {}", options_.pixels);

        constexpr i64 endless = 0x7FFFFFFF;
        set_axis(0, {1, 0, endless, steps_[0], -1});
        for (u32 i = 0; i < rank_ - 2; ++i) {
            const u32 d = i + (group_bytes_ > 0 ? 2 : 1);
            if (i + corners < rank_ - 2) {
                set_axis(d, {1, 0, 1, 1, i});
                continue;
            }
            const i64 lower = options_.lower[wide ? 0 : i];
            const i64 upper = static_cast<i64>(shape_[d]) + options_.upper[wide ? 0 : i];
            require(lower < upper, "a pixel box that is not empty, but on axis {} it runs from {} to {}", d,
                    lower, upper - 1);
            set_axis(d, {0, lower, std::min(upper, endless), steps_[d], i});
        }
        set_rows(options_.pixels, options_.channels);
    }

    void set_rows(u64 rows, u32 row_elements) {
        const SwizzlePattern pattern = patterns[static_cast<std::size_t>(options_.swizzle)];
        const u32 given = row_elements * size_of(element_);
        require(given % 16 == 0, "box rows or pixels that are a multiple of 16 bytes, not {}", given);
        require(group_bytes_ > 0 || pattern.span == 0 || given <= pattern.span,
                "box rows or pixels within its swizzle's {} bytes, not {}", pattern.span, given);
        const u32 row_bytes = group_bytes_ > 0 ? group_bytes_ : given;
        require(rows * row_bytes <= most_copied_bytes, "a box of at most {} bytes, not {}", most_copied_bytes,
                rows * row_bytes);
        words_[map_word::format] = static_cast<u64>(options_.format);
        words_[map_word::swizzle] = static_cast<u64>(options_.swizzle);
        words_[map_word::rows] = rows;
        words_[map_word::row_bytes] = row_bytes;
        words_[map_word::row_pitch] = group_bytes_ > 0 ? group_bytes_ : std::max(given, pattern.span);
        words_[map_word::item_bytes] = group_bytes_ > 0 ? group_bytes_ : size_of(element_);
        words_[map_word::swizzle_mask] = pattern.mask;
        words_[map_word::swizzle_shift] = pattern.shift;
        words_[map_word::swizzle_flip] = pattern.flip;
        words_[map_word::fill] = options_.nan_fill ? nan_fill : 0;
    }

    Scalar element_;
    std::span<const u64> shape_;
    const TensorMapOptions& options_;
    u32 rank_;
    u32 group_bytes_;
    std::vector<u32> steps_;
    std::vector<u64> words_;
};

} // namespace

std::vector<u64> tensor_map_words(Scalar element, std::span<const u64> shape, std::span<const u64> strides,
                                  const TensorMapOptions& options) {
    return Description(element, shape, options).words(strides);
}

HostTensorMap::HostTensorMap(HostTensor tensor, const TensorMapOptions& options)
    : tensor_(std::move(tensor)) {
    const Argument plain = tensor_;
    metadata_ = tensor_map_words(plain.element(), tensor_.shape(), tensor_.strides(), options);
    metadata_.insert(metadata_.begin(), plain.metadata().begin(), plain.metadata().end());
}

} // namespace cuberef
