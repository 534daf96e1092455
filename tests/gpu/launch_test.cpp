#include "gpu/on_each_gpu.hpp"
#include "gpu/support.hpp"
#include "support/failure.hpp"

#include <cuberef/layout/host_tensor_map.hpp>

#include <bit>
#include <cmath>
#include <numeric>
#include <thread>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class GpuLaunch : public OnEachGpu {};
CUBEREF_ON_EACH_GPU(GpuLaunch);

TEST_P(GpuLaunch, DefinesWhatCLeavesOpen) {
    const Kernel kernel = kernel_of(R"(
kernel enqueue(int: [i32], float: [f32], empty: [f32], __global: mut [i32], NAN: mut [f32], half: mut [u8]) {
    local private: [i32; 2];
    shared min: [i32; 2];
    const norm: [i32; 2] = [3, 4];
    const step: [i32; 2] = [5, 6];
    let M_PI = int[0];
    let threadIdx = int[1];
    __global[0] = M_PI / threadIdx;
    __global[1] = M_PI % int[2];
    __global[2] = threadIdx << int[3];
    __global[3] = M_PI >> int[3];
    __global[4] = float[0] as i32;
    __global[5] = float[1] as i32;
    __global[6] = int[4] + norm[int[2] as u32] * step[int[2] as u32];
    __global[7] = private[int[2] as u32] + min[int[2] as u32];
    __global[8] = (M_PI - 1 > M_PI) as i32;
    __global[9] = 7;
    let exp_f32 = float[2];
    NAN[0] = exp_f32 * exp_f32 - float[3];
    NAN[1] = float[1] + 1.0;
    NAN[2] = float[1];
    NAN[3] = float[4] * 0.5 + empty[0];
    NAN[4] = min(empty[0], -empty[0]);
    half[0] = (half[0] + half[1]) / 2;
})");
    const i32 least = std::numeric_limits<i32>::min();
    const std::vector<i32> integers{least, -1, 0, 33};
    const std::vector<float> floats{1e20F, std::bit_cast<float>(0xFFC00001U), 1 + 0x1p-12F, 1 + 0x1p-11F,
                                    0x1p-140F};
    std::vector<i32> out(10, 5);
    std::array<float, 5> results{};
    std::vector<u8> bytes{200, 100};
    const LaunchReport report = device().launch(kernel, 1, 1, integers, floats, std::vector<float>(),
                                                std::span(out).first(9), results, bytes);
    EXPECT_EQ(report.engine, GetParam());
    EXPECT_THAT(out, ElementsAre(least, -1, 0, -1, ~least, 0, 15, -2, 1, 5));
    EXPECT_THAT((std::bit_cast<std::array<u32, 5>>(results)),
                ElementsAre(0, 0x7FFFFFFF, 0xFFC00001, 0x100, 0x80000000));
    EXPECT_THAT(bytes, ElementsAre(22, 100));
}

TEST_P(GpuLaunch, PassesAConstantNanThroughTheVendorsFunctions) {
    // The passes do not fold a narrow float's op here, but the vendor's compiler does.
    const Kernel kernel = kernel_of(R"(
kernel k(out: mut [bf16x8]) {
    let nan = bf16::NAN;
    out[0] = bf16x8(round(nan), floor(nan), ceil(nan), trunc(nan), nan % 3.0, tan(nan), sinh(nan), expm1(nan));
})");
    std::array<bf16, 8> out{};
    device().launch(kernel, 1, 1, out);
    EXPECT_THAT((std::bit_cast<std::array<u16, 8>>(out)), testing::Each(0x7FFF));
}

TEST_P(GpuLaunch, KeepsOverlapsBetweenBuffersOfAnyType) {
    const Kernel kernel = kernel_of(R"(
kernel k(whole: mut [u32], part: mut [u8], seen: [u32]) {
    whole[1] = 0x04030201;
    part[1] = part[0] + 7;
    atomic_add(whole[1], 1);
    whole[0] = seen[0];
})");
    std::vector<u32> words{0, 0, 9};
    const std::span part(reinterpret_cast<u8*>(words.data()) + 5, 2);
    device().launch(kernel, 1, 1, words, part, std::span<const u32>(words).subspan(1));
    EXPECT_THAT(words, ElementsAre(0x04090202, 0x04090202, 9));
}

TEST_P(GpuLaunch, HasAtomicsOnNarrowTypes) {
    const Kernel kernel = kernel_of(R"(
kernel k(bytes: mut [u8], halves: mut [f16], least: mut [i16]) {
    shared own: [i16; 3];
    atomic_add(bytes[UNIT_POS % 3], 15);
    atomic_add(halves[0], 0.5);
    atomic_min(own[UNIT_POS % 3], -(UNIT_POS as i16));
    sync_cube();
    least[UNIT_POS] = own[UNIT_POS];
})");
    std::vector<u8> bytes{1, 2, 3};
    std::vector<f16> halves{f16(1)};
    std::vector<i16> least(3);
    device().launch(kernel, 1, 60, bytes, halves, least);
    EXPECT_THAT(bytes, ElementsAre(45, 46, 47));
    EXPECT_EQ(static_cast<float>(halves[0]), 31);
    EXPECT_THAT(least, ElementsAre(-57, -58, -59));
}

TEST_P(GpuLaunch, RunsTheLargestCubeOfTheDevice) {
    const u32 units = std::min(1024U, gpu::driver_for(GetParam()).capabilities().units);
    std::vector<u32> out(1);
    device().launch(kernel_of("kernel k(out: mut [u32]) { atomic_add(out[0], 1); }"), 1, units, out);
    EXPECT_EQ(out[0], units);
}

TEST_P(GpuLaunch, CompilesAKernelOnceAndReturnsItsMessages) {
    const Kernel kernel = kernel_of(R"(
kernel k(n: u32, z: c32, out: mut [u32]) {
    out[ABSOLUTE_POS] = n + ABSOLUTE_POS;
    if ABSOLUTE_POS == 7 { print("\"*/ %u %.1f", n, imag(z)); }
})");
    std::vector<u32> out(24);
    std::vector<u32> expected(24);
    std::iota(expected.begin(), expected.end(), 10);
    EXPECT_GT(device().launch(kernel, 0, {2, 2}, 1U, c32(), out).compile_time.count(), 0);
    const LaunchReport report = device().launch(kernel, {1, 2, 3}, {2, 2}, 10U, c32(1, 2), out);
    EXPECT_EQ(report.compile_time.count(), 0);
    EXPECT_EQ(out, expected);
    EXPECT_THAT(report.messages, ElementsAre("\"*/ 10 2.0"));
}

TEST_P(GpuLaunch, StopsAtTheTimeoutAndRunsAgain) {
    const Kernel kernel = kernel_of(R"(
kernel k(step: u32, out: mut [u32]) {
    let mut i: u32 = 0;
    while i < 3 {
        let mut j: u32 = UNIT_POS;
        while j < 2 { j += step; }
        sync_cube();
        i += step;
    }
    out[UNIT_POS] = i;
})");
    std::vector<u32> out(4);
    EXPECT_THAT(failure_of<LaunchError>([&] {
                    device({.timeout = std::chrono::milliseconds(20)}).launch(kernel, 1, 4, 0U, out);
                }),
                HasSubstr("passed its timeout of 0.02 s"));
    device({.timeout = std::chrono::seconds(600)}).launch(kernel, 1, 4, 2U, out);
    EXPECT_THAT(out, ElementsAre(4, 4, 4, 4));
}

TEST_P(GpuLaunch, StopsWhenCancelled) {
    const Kernel kernel =
        kernel_of("kernel k(step: u32, out: mut [u32]) { while out[0] < 3 { out[0] += step; } out[1] = 1; }");
    std::vector<u32> out(2);
    const u32 step = 0;
    const std::array arguments{Argument(step), Argument(out)};
    const std::stop_source source;
    const std::jthread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        source.request_stop();
    });
    EXPECT_THAT(
        failure_of<LaunchError>([&] { device().launch(kernel, 1, 1, arguments, source.get_token()); }),
        HasSubstr("cancelled"));
    EXPECT_THAT(out, ElementsAre(0, 0));
}

TEST_P(GpuLaunch, FailsAtAStrayAccessUnderStrictBounds) {
    const Kernel kernel = kernel_of("kernel k(out: mut [u32]) {\n print(\"%u\", 1);\n out[UNIT_POS] = 1;\n}");
    std::vector<u32> out(4);
    const auto failure = [&](const Device& on) {
        return failure_of<LaunchError>([&] { on.launch(kernel, 1, 5, out); });
    };
    EXPECT_THAT(failure(device({.bounds = Bounds::Strict})),
                testing::AllOf(HasSubstr(":3:"), failure(Device({.bounds = Bounds::Strict}))));
}

TEST_P(GpuLaunch, CopiesAsynchronouslyAndStoresThroughATensorMap) {
    const Kernel kernel = kernel_of(R"(
kernel k(x: [u8], map: mut TensorMap<u8>) {
    shared tile: [u8; 32];
    local b: barrier;
    memcpy_async(b, x[0], tile[0], 32);
    barrier_arrive_and_wait(b);
    tma_store(tile, map, 0);
    tma_commit_group();
    tma_wait_group(0);
})");
    std::vector<u8> x(32);
    std::iota(x.begin(), x.end(), 1);
    std::vector<u8> out(32);
    device().launch(kernel, 1, 1, x,
                    HostTensorMap(HostTensor(std::span(out).first(19), {19}), {.box = {32}}));
    std::fill(x.begin() + 19, x.end(), 0);
    EXPECT_EQ(out, x);
}

TEST_P(GpuLaunch, RunsPlanesAndBarriersUnderDivergence) {
    const Kernel kernel = kernel_of(R"(
kernel k(out: mut [u32]) {
    shared all: [u32; 45];
    let mut total: u32 = 0;
    for round in 0..UNIT_POS % 3 {
        if UNIT_POS % 2 == 0 { total += plane_sum(UNIT_POS); }
    }
    all[UNIT_POS] = total;
    if UNIT_POS >= 44 { return; }
    sync_cube();
    out[UNIT_POS] = all[44 - UNIT_POS];
})");
    for (const u32 plane : {32U, 8U}) {
        std::vector<u32> expected(45);
        for (u32 unit = 2; unit < 45; unit += 2)
            for (u32 other = 0; other < 45; other += 2)
                if (other / plane == unit / plane)
                    expected[44 - unit] += other * std::min(unit % 3, other % 3);
        std::vector<u32> out(45);
        device({.plane = plane}).launch(kernel, 1, 45, out);
        EXPECT_EQ(out, expected) << plane;
    }
}

TEST_P(GpuLaunch, MultipliesMatrices) {
    const Kernel kernel = kernel_of(R"(
kernel k(x: [f16], y: [f16], out: mut [f32]) {
    matrix a: A<f16, 8, 32, 16>;
    matrix b: B<f16, 8, 32, 16>;
    matrix c: Accumulator<f32, 8, 32, 16>;
    cmma_load(a, x[0], 16, row_major);
    cmma_load(b, y[0], 16, col_major);
    cmma_fill(c, 1);
    cmma_execute(a, b, c, c);
    cmma_store(c, out[0], 32, row_major);
})");
    const auto numbers = [](int count, int period) {
        std::vector<f16> all;
        all.reserve(count);
        for (int i = 0; i < count; ++i)
            all.emplace_back(i % period - 3);
        return all;
    };
    const std::vector<f16> x = numbers(8 * 16, 7);
    const std::vector<f16> y = numbers(16 * 32, 11);
    std::vector<float> expected(512, 0);
    std::fill_n(expected.begin(), 256, 1);
    for (std::size_t at = 0; at < 256; ++at)
        for (std::size_t k = 0; k < 16; ++k)
            expected[at] += static_cast<float>(x[at / 32 * 16 + k]) * static_cast<float>(y[at % 32 * 16 + k]);
    std::vector<float> out(512, 0);
    device().launch(kernel, 1, 32, x, y, out);
    EXPECT_EQ(out, expected);
}

TEST_P(GpuLaunch, HasOurMathUnlessAskedForTheVendors) {
    const std::string text = R"(
kernel k(x: [f32], out: mut [f32x4]) {
    let v = x[UNIT_POS];
    out[UNIT_POS] = f32x4(exp(v), erf(v), tanh(v), inverse_sqrt(abs(v)));
}
launch cubes(1) dim(256) { x = uniform(256, -4, 4); out = zeros(1024); })";
    expect_reference_bits(text);

    const Job job = Job::from(Program::parse(text));
    job.launch_on(device({.vendor_math = true}));
    const Buffer<float> x(job.inputs[0]);
    const Buffer<float> out(job.inputs[1]);
    for (std::size_t i = 0; i < x.size(); ++i) {
        const double v = x[i];
        const std::array exact{std::exp(v), std::erf(v), std::tanh(v), 1 / std::sqrt(std::abs(v))};
        for (std::size_t lane = 0; lane < exact.size(); ++lane)
            EXPECT_NEAR(out[4 * i + lane] / exact[lane], 1, 2e-6) << v;
    }
}

TEST_P(GpuLaunch, TakesOnlyTheF64FunctionsFromTheVendor) {
    const Program program = Program::parse(R"(
kernel k(x: [f64], out: mut [f64x16]) {
    let v = x[UNIT_POS];
    out[UNIT_POS] = f64x16(exp(v), expm1(v), log(v), sin(v), cos(v), tan(v), sinh(v), cosh(v), tanh(v), asin(v),
                           acos(v), atan(v), asinh(v), acosh(v + 1.0), atanh(v), atan2(v, 3.0) + powf(v, v) + hypot(v, 2.0));
}
launch cubes(1) dim(256) { x = uniform(256, 0, 1); out = zeros(4096); })");
    const auto backend = device_backend(device());
    EXPECT_THAT(backend->traits().freedoms, ElementsAre(Freedom::AtomicOrder, Freedom::F64Functions));
    const DiffReport report = diff(program, *backend);
    EXPECT_TRUE(report.passed()) << report.text();
}

} // namespace
} // namespace cuberef::test
