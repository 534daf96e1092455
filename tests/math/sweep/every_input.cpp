// MPFR would take days. So an f64 estimate screens every result, and MPFR judges each that may be the worst.

#include "math/sweep/every_input.hpp"

#include "math/sweep/estimates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cuberef::math_test {
namespace {

constexpr u32 run_length = 1U << 14;
/// In f32 ULP, and far more than an estimate can be off by.
constexpr f64 estimate_error = 1e-6;

/// Out of its domain or range the C library is slow. There a run, which lies in one binade, has one value.
void estimate_run(Opcode code, std::span<const f32> inputs, std::span<f64> exact) {
    std::array<f64, 2> ends{};
    estimate(code, std::array{inputs.front(), inputs.back()}, ends.data());
    if (ends[0] == ends[1] || (std::isnan(ends[0]) && std::isnan(ends[1])))
        std::ranges::fill(exact, ends[0]);
    else
        estimate(code, inputs, exact.data());
}

/// As `WorstCase::ulps` but without branches, and at least 1 wherever that is infinite.
f64 screened_ulps(f32 result, f64 exact) {
    const auto limited = [](f64 x, f64 most) { return x < most ? x : most; };
    const f64 wanted = limited(std::abs(exact), 0x1p128);
    const f64 distance = std::abs(limited(std::abs(f64{result}), 0x1p128) - wanted);
    const u64 exponent = std::clamp<u64>(std::bit_cast<u64>(wanted) >> 52, 1023 - 126, 1023 + 127);
    const f64 ulps = distance * std::bit_cast<f64>((2 * 1023 + 23 - exponent) << 52);
    const u64 bits = std::bit_cast<u32>(result);
    const u64 misfit =
        (bits >> 31 ^ std::bit_cast<u64>(exact) >> 63) | ((bits & 0x7FFFFFFF) + 0x7FFFFF) >> 31;
    const f64 if_number = misfit != 0 ? HUGE_VAL : ulps;
    const f64 if_nan = bits == 0x7FFFFFFF ? 0 : HUGE_VAL;
    return std::isnan(exact) ? if_nan : if_number;
}

} // namespace

WorstCase worst_of_f32(Opcode code, u64 stride) {
    const Device device({.engine = is_available(Engine::Jit) ? Engine::Jit : Engine::Interp, .threads = 1});
    const Buffer<f32> input_buffer(run_length), result_buffer(run_length);
    const std::span<f32> inputs(input_buffer), results(result_buffer);
    const Kernel kernel = elementwise({input_buffer.raw()}, just(code));
    std::vector<f64> exact(run_length), errors(run_length);
    WorstCase worst;
    const auto judge = [&](std::size_t i) {
        const auto alone = [](f32 x) { return column_of(Scalar::F32, {std::bit_cast<u32>(x)}); };
        const WorstCase found = worst_by_mpfr(code, {alone(inputs[i])}, alone(results[i]));
        if (found.ulps > worst.ulps) worst = found;
        errors[i] = 0;
    };
    for (u64 first = 0; first < u64{1} << 32; first += stride * run_length) {
        for (u32 i = 0; i < run_length; ++i)
            inputs[i] = std::bit_cast<f32>(static_cast<u32>(first) + i);
        device.launch(kernel, run_length / 256, 256, input_buffer, result_buffer);
        estimate_run(code, inputs, exact);
        const f64 bar = worst.ulps + estimate_error;
        u64 doubtful = 0;
        for (u32 i = 0; i < run_length; ++i) {
            errors[i] = screened_ulps(results[i], exact[i]);
            doubtful += errors[i] > bar ? 1 : 0;
        }
        // Zeros, infinities and powers of two.
        if (first % (1U << 23) == 0) judge(0);
        for (; doubtful > 0; --doubtful) {
            const auto largest = std::ranges::max_element(errors);
            if (*largest <= worst.ulps + estimate_error) break;
            judge(largest - errors.begin());
        }
    }
    return worst;
}

} // namespace cuberef::math_test
