#pragma once

#include "diff/graders.hpp"

#include <xsimd/xsimd.hpp>

namespace cuberef::differ {

/// Each instruction set has a source file of its own, compiled for it, that instantiates this.
template <class Arch>
class VectorGraders {
public:
    static constexpr Graders table() {
        return {same, grader<std::uint32_t, float>(), grader<std::uint64_t, double>()};
    }

private:
    template <class T>
    using Batch = xsimd::batch<T, Arch>;

    template <class Bits, class Real>
    static constexpr Grader<Bits, Real> grader() {
        return {grade<Bits>, excuse<Bits, Real>, count_above<Bits>};
    }

    template <class T>
    static T largest_lane(Batch<T> values) {
        T lanes[Batch<T>::size];
        values.store_unaligned(lanes);
        T largest = 0;
        for (const T lane : lanes)
            largest = lane > largest ? lane : largest;
        return largest;
    }

    static bool same(const std::byte* a, const std::byte* b, std::size_t bytes) {
        using Words = Batch<std::uint32_t>;
        const auto load = [](const std::byte* at) {
            return Words::load_unaligned(reinterpret_cast<const std::uint32_t*>(at));
        };
        Words changed(0U);
        for (std::size_t at = 0; at < bytes; at += 2 * sizeof(Words))
            changed |=
                (load(a + at) ^ load(b + at)) | (load(a + at + sizeof(Words)) ^ load(b + at + sizeof(Words)));
        return xsimd::all(changed == Words(0U));
    }

    template <class Bits>
    static Bits grade(const Bits* expected, const Bits* actual, Ordering<Bits> ordering, Bits* differs,
                      Bits* ulps) {
        using Words = Batch<Bits>;
        const Words zero(Bits{0}), one(Bits{1}), all_ones(~Bits{0});
        const Words sign(ordering.sign), below_sign(Bits(ordering.sign - 1)), flip(ordering.flip),
            limit(ordering.largest);
        const auto key = [&](Words bits) {
            const Words magnitude = bits & below_sign;
            return xsimd::select((bits & sign) == zero, magnitude, zero - magnitude) ^ flip;
        };
        Words largest = zero;
        for (std::size_t i = 0; i < block_numbers; i += Words::size) {
            const Words a = Words::load_unaligned(expected + i), b = Words::load_unaligned(actual + i);
            const auto a_is_nan = limit < (a & below_sign), b_is_nan = limit < (b & below_sign);
            const Words from = key(a), to = key(b);
            const Words distance =
                xsimd::select(a_is_nan | b_is_nan, zero, xsimd::select(from < to, to - from, from - to));
            largest = xsimd::select(largest < distance, distance, largest);
            xsimd::select(a == b, zero, one).store_unaligned(differs + i);
            xsimd::select(a_is_nan ^ b_is_nan, all_ones, distance).store_unaligned(ulps + i);
        }
        return largest_lane(largest);
    }

    template <class Bits, class Real>
    static LargestErrors<Real> excuse(const Real* expected, const Real* errors, Real absolute, Real relative,
                                      const Bits* ulps, Bits* beyond) {
        using Reals = Batch<Real>;
        const Reals zero(Real{0}), infinity(static_cast<Real>(__builtin_inf()));
        Reals largest = zero, largest_ratio = zero;
        for (std::size_t i = 0; i < block_numbers; i += Reals::size) {
            const Reals size = xsimd::abs(Reals::load_unaligned(expected + i));
            const Reals error = xsimd::abs(Reals::load_unaligned(errors + i));
            const Reals ratio = error / size;
            largest = xsimd::select(largest < error, error, largest);
            largest_ratio = xsimd::select((largest_ratio < ratio) & (zero < size), ratio, largest_ratio);
            const auto within = (error <= Reals(absolute) + Reals(relative) * size) & (error < infinity);
            const auto distance = xsimd::bitwise_cast<Reals>(Batch<Bits>::load_unaligned(ulps + i));
            xsimd::bitwise_cast<Batch<Bits>>(xsimd::select(within, zero, distance))
                .store_unaligned(beyond + i);
        }
        return {largest_lane(largest), largest_lane(largest_ratio)};
    }

    template <class Bits>
    static std::size_t count_above(const Bits* values, Bits bound) {
        using Words = Batch<Bits>;
        const Words zero(Bits{0}), one(Bits{1}), limit(bound);
        Words count = zero;
        for (std::size_t i = 0; i < block_numbers; i += Words::size)
            count += xsimd::select(limit < Words::load_unaligned(values + i), one, zero);
        return xsimd::hadd(count);
    }
};

} // namespace cuberef::differ
