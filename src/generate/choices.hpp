#pragma once

#include <cuberef/type.hpp>

#include <functional>
#include <span>
#include <vector>

namespace cuberef::generate {

/// A source of decisions. Simpler alternatives come first, since shrinking moves towards 0.
///
/// C++ leaves open the order in which a call's arguments are evaluated. So that every compiler makes the same
/// decisions, at most one argument or operand may draw, unless they stand in braces.
struct Choices {
    /// A number from 0 up to, not including, the bound, which is at least 1.
    std::function<u32(u32)> below;

    /// The same on every host, unlike the standard distributions. Each `stream` of a seed is independent.
    static Choices from_seed(u64 seed, u64 stream = 0);
    /// Each decision takes as few of `bytes` as it needs, and is 0 once they are used up. It borrows them.
    static Choices from_bytes(std::span<const u8> bytes);

    bool one_in(u32 count) const { return below(count) == count - 1; }
    /// Both ends are included.
    u32 between(u32 low, u32 high) const { return low + below(high - low + 1); }
    u64 bits() const;

    template <class T>
    T among(const std::vector<T>& options) const {
        return options[below(static_cast<u32>(options.size()))];
    }

    template <class T>
    T among(std::initializer_list<T> options) const {
        return options.begin()[below(static_cast<u32>(options.size()))];
    }

    /// A number within 3 of a power of two, where narrow arithmetic on it would wrap.
    u64 near_power_of_two(u32 width) const;
};

} // namespace cuberef::generate
