#pragma once

#include <cstddef>
#include <cstdint>

/// The vector loops of `compare`. Each works on one block, which stays in the first-level cache.
namespace cuberef::differ {

inline constexpr std::size_t block_numbers = 512;

/// How a number's bits map to an unsigned key that ascends with its value.
template <class Bits>
struct Ordering {
    /// A float's sign bit; 0 for an integer.
    Bits sign = 0;
    /// What turns two's complement into an unsigned order.
    Bits flip = 0;
    /// Any larger magnitude is a NaN.
    Bits largest = ~Bits{0};
};

template <class Real>
struct LargestErrors {
    Real absolute = 0;
    Real relative = 0;
};

template <class Bits, class Real>
struct Grader {
    /// Sets `differs` to 0 or 1, and `ulps` to the distance: 0 between NaNs, and all ones from a NaN to a
    /// number. Gives the largest distance between numbers.
    Bits (*grade)(const Bits* expected, const Bits* actual, Ordering<Bits> ordering, Bits* differs,
                  Bits* ulps);
    /// Copies `ulps` to `beyond`, with 0 where the error is within the bound.
    LargestErrors<Real> (*excuse)(const Real* expected, const Real* errors, Real absolute, Real relative,
                                  const Bits* ulps, Bits* beyond);
    std::size_t (*count_above)(const Bits* values, Bits bound);
};

struct Graders {
    /// `bytes` is a multiple of 256.
    bool (*same)(const std::byte* a, const std::byte* b, std::size_t bytes);
    Grader<std::uint32_t, float> narrow;
    Grader<std::uint64_t, double> wide;
};

/// For every CPU of the build's architecture.
extern const Graders baseline_graders;
/// Only on x86-64.
extern const Graders avx2_graders;

} // namespace cuberef::differ
