#pragma once

#include "support/engines.hpp"

#include <cuberef/cuberef.hpp>

#include <gmock/gmock.h>

#include <numeric>
#include <optional>
#include <random>

namespace cuberef::test {

using Extents = HostTensor::Extents;

/// 1, 2, 3 and so on, so that a value tells where it was read.
inline std::vector<u32> counting(std::size_t count) {
    std::vector<u32> values(count);
    std::iota(values.begin(), values.end(), 1U);
    return values;
}

class Seeded : public OnEachEngine {
protected:
    u64 pick(u64 least, u64 most) { return least + random_() % (most - least + 1); }

    Extents random_shape(std::size_t rank) {
        Extents shape(rank);
        for (u64& extent : shape)
            extent = pick(1, 5);
        return shape;
    }

    std::vector<unsigned> random_order(std::size_t rank) {
        std::vector<unsigned> order(rank);
        std::iota(order.begin(), order.end(), 0U);
        std::ranges::shuffle(order, random_);
        return order;
    }

    /// Strides that store the axes in a random order, with random gaps and no overlap.
    Extents random_strides(const Extents& shape) {
        Extents strides(shape.size());
        u64 step = 1;
        for (const unsigned axis : random_order(shape.size())) {
            strides[axis] = step;
            step = step * shape[axis] + pick(0, 2);
        }
        return strides;
    }

    /// Mostly below `extent`; otherwise just past it, just below zero, or far away.
    u64 random_coordinate(u64 extent) {
        switch (pick(0, 15)) {
        case 0: return extent + pick(0, 1);
        case 1: return 0 - pick(1, 2);
        case 2: return u64{1} << pick(30, 33);
        default: return pick(0, std::max<u64>(extent, 1) - 1);
        }
    }

    Device device(Bounds bounds = Bounds::Checked) const {
        return Device({.engine = GetParam(), .threads = 1, .bounds = bounds});
    }

private:
    std::mt19937_64 random_{7};
};

inline constexpr std::array every_bounds_mode{Bounds::Checked, Bounds::Clamp, Bounds::Unchecked};

inline u64 product(const Extents& shape) {
    return std::accumulate(shape.begin(), shape.end(), u64{1}, std::multiplies());
}

/// How many scalars a tensor with elements reaches over.
inline u64 span_of(const Extents& shape, const Extents& strides) {
    u64 span = 1;
    for (std::size_t d = 0; d < shape.size(); ++d)
        span += (shape[d] - 1) * strides[d];
    return span;
}

/// The offset of each element in row-major order, by nested loops and without division.
inline Extents row_major_offsets(const Extents& shape, const Extents& strides) {
    Extents offsets{0};
    for (std::size_t d = 0; d < shape.size(); ++d) {
        Extents finer;
        for (const u64 offset : offsets)
            for (u64 i = 0; i < shape[d]; ++i)
                finer.push_back(offset + i * strides[d]);
        offsets = finer;
    }
    return offsets;
}

} // namespace cuberef::test
