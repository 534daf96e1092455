#pragma once

#include <cuberef/type.hpp>

#include <functional>
#include <random>
#include <vector>

namespace cuberef::test {

/// A source of decisions. Simpler alternatives come first, since shrinking moves towards 0.
struct Choices {
    /// A number from 0 up to, not including, the bound.
    std::function<u32(u32)> below;

    /// The same on every host, unlike the standard distributions.
    static Choices from_seed(u64 seed) {
        return {[engine = std::mt19937_64(seed)](u32 bound) mutable {
            return static_cast<u32>(engine() % bound);
        }};
    }

    bool one_in(u32 count) const { return below(count) == count - 1; }
    /// Both ends are included.
    u32 between(u32 low, u32 high) const { return low + below(high - low + 1); }

    template <class T>
    T among(const std::vector<T>& options) const {
        return options[below(static_cast<u32>(options.size()))];
    }

    template <class T>
    T among(std::initializer_list<T> options) const {
        return among(std::vector<T>(options));
    }

    /// A number within 3 of a power of two, where narrow arithmetic on it would wrap.
    u64 near_power_of_two(u32 bits) const {
        const u32 exponent = one_in(2) ? below(bits) : among({31U, 30U, 29U, 32U % bits, bits - 1, bits - 2});
        return (u64{1} << exponent) + below(7) - 3;
    }
};

} // namespace cuberef::test
