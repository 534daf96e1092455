#include <cuberef/layout/host_tensor.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace cuberef {
namespace {

using Extents = HostTensor::Extents;

template <class T>
std::string listed(const std::vector<T>& numbers) {
    return fmt::format("[{}]", fmt::join(numbers, ", "));
}

[[noreturn]] void reject(const Extents& shape, const std::string& cause) {
    throw InputError(fmt::format("error: a tensor of shape {} {}", listed(shape), cause));
}

u64 element_count(const Extents& shape) {
    if (std::ranges::contains(shape, 0U)) return 0;
    u64 count = 1;
    for (const u64 extent : shape)
        if (__builtin_mul_overflow(count, extent, &count)) reject(shape, "has 2^64 elements or more");
    return count;
}

Extents packed_strides(const Extents& shape) {
    Extents strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), u64{1}, std::multiplies());
    return strides;
}

/// For a tensor that has elements.
void check_fits(const Extents& shape, const Extents& strides, u64 available) {
    u64 needed = 1;
    for (std::size_t d = 0; d < shape.size(); ++d) {
        u64 reach = 0;
        if (__builtin_mul_overflow(shape[d] - 1, strides[d], &reach) ||
            __builtin_add_overflow(needed, reach, &needed))
            reject(shape, fmt::format("and strides {} spans 2^64 elements or more", listed(strides)));
    }
    if (needed > available)
        reject(shape, fmt::format("and strides {} needs {} elements, but its memory has {}", listed(strides),
                                  needed, available));
}

/// Whether the axes before `end` follow each other without gaps, the last of them `step` apart.
bool is_packed(const Extents& shape, const Extents& strides, std::size_t end, u64 step) {
    for (std::size_t d = end; d-- > 0; step *= shape[d])
        if (shape[d] != 1 && strides[d] != step) return false;
    return true;
}

LinearKind kind_of(const Extents& shape, const Extents& strides) {
    const std::size_t rank = shape.size();
    if (is_packed(shape, strides, rank, 1)) return LinearKind::Plain;
    const bool padded_rows = rank >= 2 && strides.back() == 1 && strides[rank - 2] >= shape.back() &&
                             is_packed(shape, strides, rank - 1, strides[rank - 2]);
    return padded_rows ? LinearKind::Strided : LinearKind::Permuted;
}

} // namespace

HostTensor::HostTensor(Argument memory, RawBuffer owner, Extents shape, Extents strides)
    : memory_(memory), owner_(std::move(owner)), shape_(std::move(shape)),
      strides_(strides.empty() ? packed_strides(shape_) : std::move(strides)),
      metadata_(dsl::first_axis_word) {
    if (strides_.size() != shape_.size())
        reject(shape_, fmt::format("needs one stride for each axis, not {}", listed(strides_)));
    metadata_[dsl::rank_word] = shape_.size();
    metadata_[dsl::length_word] = element_count(shape_);
    if (size() > 0) check_fits(shape_, strides_, memory_.size());
    metadata_[dsl::kind_word] = static_cast<u64>(kind_of(shape_, strides_));
    for (std::size_t d = 0; d < shape_.size(); ++d)
        metadata_.insert(metadata_.end(), {shape_[d], strides_[d]});
    metadata_.insert(metadata_.end(), {0, 0});
}

HostTensor HostTensor::permuted(const std::vector<unsigned>& axes) const {
    std::vector<unsigned> sorted = axes, all(shape_.size());
    std::ranges::sort(sorted);
    std::iota(all.begin(), all.end(), 0U);
    if (sorted != all)
        reject(shape_,
               fmt::format("cannot be permuted by {}: name each of {} once", listed(axes), listed(all)));
    Extents shape, strides;
    for (const unsigned axis : axes) {
        shape.push_back(shape_[axis]);
        strides.push_back(strides_[axis]);
    }
    return {memory_, owner_, std::move(shape), std::move(strides)};
}

HostTensor HostTensor::broadcast_to(const Extents& shape) const {
    if (shape.size() < shape_.size())
        reject(shape_, fmt::format("cannot be broadcast to {}, which has fewer axes", listed(shape)));
    const std::size_t added = shape.size() - shape_.size();
    Extents strides(shape.size());
    for (std::size_t d = 0; d < shape_.size(); ++d) {
        if (shape_[d] == shape[added + d])
            strides[added + d] = strides_[d];
        else if (shape_[d] != 1)
            reject(shape_, fmt::format("cannot be broadcast to {}: the extent of axis {} is neither 1 nor {}",
                                       listed(shape), d, shape[added + d]));
    }
    return {memory_, owner_, shape, std::move(strides)};
}

} // namespace cuberef
