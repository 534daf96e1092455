#include "runtime/on_device.hpp"

#include <bit>
#include <cfenv>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace cuberef::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

CUBEREF_ON_DEVICE(Launch);

Kernel scale() {
    return parse(
        "kernel scale(a: f32, x: [f32x2], out: mut [f32x2]) { out[ABSOLUTE_POS] = a * x[ABSOLUTE_POS]; }");
}

TEST(DeviceOptions, AreCompletedOrRefused) {
    EXPECT_EQ(Device().options().plane, 32);
    EXPECT_GE(Device().options().threads, 1);
    EXPECT_EQ(Device({.profile = "hip"}).options().plane, 64);
    for (const unsigned plane : {2, 3, 128})
        EXPECT_THAT([&] { Device({.plane = plane}); }, fails_with<InputError>("plane width"));
    EXPECT_THAT([] { Device({.threads = ~0U}); }, fails_with<InputError>("threads is over the limit"));
    EXPECT_THAT([] { Device({.profile = "nothing"}); }, fails_with<InputError>("no profile \"nothing\""));
    EXPECT_THAT([] { Device({.timeout = -1s}); }, fails_with<InputError>("timeout"));
}

TEST(Buffers, StartAsDocumentedAndShareTheirMemory) {
    const Device device;
    EXPECT_THAT(device.empty<u16>(3), ElementsAre(0xFFFF, 0xFFFF, 0xFFFF));
    EXPECT_THAT(device.zeros<f64>(2), ElementsAre(0, 0));
    const Buffer<i32> uploaded = device.upload(std::vector{1, 2});
    Buffer<i32>(uploaded.raw())[1] = 5;
    EXPECT_THAT(uploaded, ElementsAre(1, 5));
    EXPECT_THAT([&] { return Buffer<f32>(uploaded.raw()); }, fails_with<InputError>("holds i32, not f32"));
    EXPECT_THAT([&] { device.empty<f64>(~std::size_t{0} / 2); }, fails_with<LaunchError>("does not fit"));
}

TEST(AutoEngine, MovesToCompiledCodeWithoutLosingOrReorderingACube) {
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    const Kernel kernel = parse(R"(kernel k(next: mut [u32], out: mut [u32]) {
        let mut state = ABSOLUTE_POS;
        for k in 0..300 { state = state * 1664525 + k; }
        out[atomic_add(next[0], 1)] += state;
    })");
    std::vector<u32> expected(2000 * 33);
    for (u32 i = 0; i < expected.size(); ++i) {
        expected[i] = i;
        for (u32 k = 0; k < 300; ++k)
            expected[i] = expected[i] * 1664525 + k;
    }
    // Time on the interpreter adds up over launches, so any machine moves in the end.
    const Device device({.threads = 2});
    Engine finished_on = Engine::Interp;
    for (int launch = 0; launch < 1000 && finished_on != Engine::Jit; ++launch) {
        std::vector<u32> next(1), out(expected.size());
        finished_on = device.launch(kernel, 2000, 33, next, out).engine;
        ASSERT_EQ(out, expected);
    }
    EXPECT_EQ(finished_on, Engine::Jit);
}

TEST_P(Launch, WrongArgumentsAreNamedAndNothingRuns) {
    const std::vector<f32> x{1, 2};
    std::vector<f32> out{7, 7};
    const auto launching = [&](auto... arguments) {
        return [=] { device().launch(scale(), 1, 1, arguments...); };
    };
    const Argument in(x), result(out);
    EXPECT_THAT(launching(2.0F, in), fails_with<InputError>("takes 3 arguments, not 2"));
    EXPECT_THAT(launching(2.0, in, result),
                fails_with<InputError>("`a` must be a single f32, not a single f64"));
    EXPECT_THAT(launching(in, in, result), fails_with<InputError>("`a` must be a single f32, not a buffer"));
    EXPECT_THAT(launching(2.0F, 2.0F, result), fails_with<InputError>("`x` must be a buffer of f32"));
    EXPECT_THAT(launching(2.0F, std::array{1, 2}, result), fails_with<InputError>("not a buffer of i32"));
    EXPECT_THAT(launching(2.0F, in, in),
                fails_with<InputError>("`out` is `mut`, but the memory passed is const"));
    EXPECT_THAT(launching(2.0F, std::array{1.0F}, result),
                fails_with<InputError>("whole number of f32x2 lines"));
    EXPECT_THAT(launching(2.0F, Argument(Scalar::F32, nullptr, 2, false), result),
                fails_with<InputError>("null pointer"));
    const Argument misaligned(Scalar::F32, std::as_bytes(std::span(x)).data() + 1, 0, false);
    EXPECT_THAT(launching(2.0F, misaligned, result), fails_with<InputError>("not aligned"));
    EXPECT_THAT(out, Each(7));
}

TEST_P(Launch, LimitsAreNamed) {
    const auto launching = [](const std::string& body, Dim3 cubes, Dim3 dim,
                              const std::string& profile = "default") {
        return [=] { device({.profile = profile}).launch(parse("kernel k() {" + body + "}"), cubes, dim); };
    };
    EXPECT_NO_THROW(launching("", 1, 1024)());
    EXPECT_NO_THROW(launching("shared a: [u32; 4096];", 1, 256, "webgpu")());
    EXPECT_THAT(launching("", 1, {4, 0}), fails_with<InputError>("has no units"));
    EXPECT_THAT(launching("", 1, 1025), fails_with<LaunchError>("1025 units per cube"));
    EXPECT_THAT(launching("", 1, {1U << 31, 1U << 31, 4}), fails_with<LaunchError>("units per cube"));
    EXPECT_THAT(launching("", 1, {1, 1, 65}, "cuda"), fails_with<LaunchError>("65 units along z"));
    EXPECT_THAT(launching("", {1, 65536}, 1, "cuda"), fails_with<LaunchError>("65536 cubes along y"));
    EXPECT_THAT(launching("", {~0U, ~0U, ~0U}, 1), fails_with<LaunchError>("cubes is over"));
    EXPECT_THAT(launching("shared a: [u32; 4097];", 1, 1, "webgpu"),
                fails_with<LaunchError>("16388 bytes of shared memory"));
    EXPECT_THAT(launching("local a: [u32; 1000000];", 1, 1),
                fails_with<LaunchError>("bytes of local arrays"));
}

TEST_P(Launch, CompilesOnceAndSaysWhatRan) {
    const Kernel kernel = scale();
    std::vector<f32> x{1, 2}, out(2);
    const std::array<Argument, 3> arguments{2.0F, x, out};
    EXPECT_GT(device().prepare(kernel, 1, 1, arguments).compile_time.count(), 0);
    EXPECT_THAT(out, Each(0));
    const LaunchReport report = device().launch(kernel, 1, 1, arguments);
    EXPECT_EQ(report.compile_time.count(), 0);
    EXPECT_EQ(report.engine, GetParam() == Engine::Jit ? Engine::Jit : Engine::Interp);
    EXPECT_THAT(out, ElementsAre(2, 4));
}

TEST_P(Launch, BuffersMayOverlap) {
    const Kernel kernel = parse(R"(kernel k(x: [u32], y: mut [u32]) {
        let i = ABSOLUTE_POS * 2;
        let before = x[i + 1];
        y[i] = 5;
        y[i] += before + 10 * x[i + 1];
    })");
    std::vector<u32> x(201, 1), y(200);
    device().launch(kernel, 4, 25, x, y);
    device().launch(kernel, 4, 25, x, std::span(x).subspan(1));
    for (u32 i = 0; i < 200; i += 2) {
        EXPECT_EQ(y[i], 16);
        EXPECT_EQ(x[i + 1], 56);
    }
}

TEST_P(Launch, ATimeoutStopsItAndLeavesTheDeviceUsable) {
    const Device limited = device({.threads = 2, .timeout = 30ms});
    std::vector<u32> flag(1);
    const Kernel spin = parse("kernel k(flag: mut [u32]) {\n\nwhile flag[0] == 0 { sync_cube(); }\n}");
    EXPECT_THAT([&] { limited.launch(spin, 9, 70, flag); },
                testing::ThrowsMessage<LaunchError>(testing::AllOf(HasSubstr("timeout"), HasSubstr(":3:"))));
    const Kernel reads = parse("kernel k(flag: mut [u32]) { flag[CUBE_POS_Z + 1] = flag[0]; }");
    EXPECT_THAT([&] { limited.launch(reads, {~0U, 1U << 20}, 1, flag); }, fails_with<LaunchError>("timeout"));
    flag[0] = 1;
    EXPECT_NO_THROW(limited.launch(spin, 1, 70, flag));
}

TEST_P(Launch, ManyThreadsShareADeviceAndAKernel) {
    const Device shared = device({.threads = 2});
    const Kernel kernel = scale();
    std::vector<std::vector<f32>> data(6, std::vector<f32>(2 * 4800, 1));
    {
        std::vector<std::jthread> threads;
        threads.reserve(data.size());
        for (u32 i = 0; i < data.size(); ++i)
            threads.emplace_back([&, i] {
                const u32 units = i % 2 == 0 ? 48 : 100;
                for (int round = 0; round < 8; ++round)
                    shared.launch(kernel, 4800 / units, units, static_cast<f32>(i), data[i], data[i]);
            });
    }
    for (u32 i = 0; i < data.size(); ++i)
        EXPECT_THAT(data[i], Each(i * i * i * i * i * i * i * i));
}

/// The bits of results that each change under some other rounding or flush mode.
std::vector<u32> delicate_results(const Device& device) {
    const Kernel kernel = parse(R"(kernel k(x: [f32], out: mut [f32]) {
        let i = CUBE_POS * 7;
        out[i] = x[0] / x[1];
        out[i + 1] = x[0] + x[2];
        out[i + 2] = x[2] * 0.5;
        out[i + 3] = x[3] * 2.0;
        out[i + 4] = 1.0 / 3.0;
        out[i + 5] = 1.0e-40 + 1.0e-40;
        out[i + 6] = 0.7;
    })");
    const std::array x{1.0F, 3.0F, 0x1p-126F, 0x1p-149F};
    std::vector<u32> out(7 * 500);
    device.launch(kernel, 500, 1, x, Argument(Scalar::F32, out.data(), out.size(), true));
    return out;
}

void expect_standard_results(const std::vector<u32>& results) {
    constexpr std::array expected{1.0F / 3, 1.0F, 0x1p-127F, 0x1p-148F, 1.0F / 3, 1.0e-40F + 1.0e-40F, 0.7F};
    for (std::size_t i = 0; i < results.size(); ++i)
        ASSERT_EQ(results[i], std::bit_cast<u32>(expected[i % expected.size()])) << "result " << i;
}

TEST_P(Launch, IgnoresAndKeepsTheHostsRoundingMode) {
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO})
        std::jthread([&] {
            ASSERT_EQ(std::fesetround(mode), 0);
            expect_standard_results(delicate_results(device({.threads = 2})));
            EXPECT_EQ(std::fegetround(), mode);
        }).join();
}

TEST_P(Launch, IgnoresAndKeepsTheHostsFlushToZero) {
#ifdef __x86_64__
    std::jthread([] {
        constexpr unsigned flush_results_and_operands = 0x8040;
        _mm_setcsr(_mm_getcsr() | flush_results_and_operands);
        expect_standard_results(delicate_results(device({.threads = 2})));
        EXPECT_EQ(_mm_getcsr() & flush_results_and_operands, flush_results_and_operands);
    }).join();
#else
    GTEST_SKIP() << "sets an x86-64 register";
#endif
}

} // namespace
} // namespace cuberef::test
