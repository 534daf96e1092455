#pragma once

#include <cuberef/type.hpp>

#include <bit>

namespace cuberef::io {

/// SplitMix64. The standard library's distributions differ from host to host.
class Random {
public:
    explicit Random(u64 seed) : state_(seed) {}
    explicit Random(std::string_view name) {
        for (const char c : name) {
            state_ += static_cast<u8>(c);
            state_ = next();
        }
    }

    u64 next() {
        u64 mixed = state_ += 0x9E3779B97F4A7C15;
        mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
        return mixed ^ (mixed >> 31);
    }

    /// Heads in `tosses` tosses of a coin.
    u64 heads(u64 tosses) {
        u64 count = 0;
        for (; tosses > 64; tosses -= 64)
            count += std::popcount(next());
        return count + std::popcount(next() >> (64 - tosses));
    }

private:
    u64 state_ = 0;
};

} // namespace cuberef::io
