#include "runtime/on_device.hpp"

#include <numeric>

namespace cuberef::test {
namespace {

CUBEREF_ON_DEVICE(Specialising);

const char* const strided_sum = R"(
    kernel k(n: u32, shape: [u32], x: [u32], out: mut [u32]) {
        let mut sum = CUBE_COUNT + len(x);
        for i in 0..n {
            sum += x[ABSOLUTE_POS * shape[1] + i];
        }
        out[ABSOLUTE_POS] = sum;
    })";

struct Launch {
    u32 cubes = 2, n = 3, stride = 3, length = 48, outputs = 16;

    /// Checks the results, and gives whether the launch had to compile.
    bool compiles(const Device& device, const Kernel& kernel) const {
        std::vector<u32> x(200);
        std::iota(x.begin(), x.end(), 1);
        std::vector<u32> expected(40);
        for (u32 unit = 0; unit < std::min(8 * cubes, outputs); ++unit) {
            expected[unit] = cubes + length;
            for (u32 i = unit * stride; i < std::min(unit * stride + n, length); ++i)
                expected[unit] += x[i];
        }
        std::vector<u32> out(expected.size());
        const std::array<u32, 2> shape{0, stride};
        const LaunchReport report =
            device.launch(kernel, cubes, 8, n, std::span<const u32>(shape), std::span(x.data(), length),
                          std::span(out.data(), outputs));
        EXPECT_EQ(out, expected);
        return report.compile_time.count() > 0;
    }
};

TEST_P(Specialising, NeverRunsCodeOnValuesThatItWasNotMadeFor) {
    for (const Launch changed : {Launch{.cubes = 4}, Launch{.n = 9}, Launch{.stride = 5},
                                 Launch{.length = 47}, Launch{.length = 0}, Launch{.outputs = 15}}) {
        const Kernel kernel = parse(strided_sum);
        Launch().compiles(device(), kernel);
        EXPECT_TRUE(changed.compiles(device(), kernel));
        Launch().compiles(device(), kernel);
    }
}

TEST(Specialisation, StopsAfterWhatChangesHasChanged) {
    const Device device({.engine = Engine::Interp});
    const Kernel kernel = parse(strided_sum);
    EXPECT_TRUE(Launch().compiles(device, kernel));
    EXPECT_FALSE(Launch().compiles(device, kernel));
    EXPECT_TRUE(Launch{.n = 1}.compiles(device, kernel));
    EXPECT_FALSE(Launch{.n = 2}.compiles(device, kernel));
    EXPECT_TRUE(Launch{.length = 20}.compiles(device, kernel));
    EXPECT_FALSE((Launch{3, 4, 5, 6, 7}.compiles(device, kernel)));
}

TEST_P(Specialising, DoesNotUnrollToACountThatALaunchGave) {
    u32 out = 0;
    device().launch(parse("kernel k(n: u32, out: mut [u32]) { #[unroll] for i in 0..n { out[0] += 1; } }"), 1,
                    1, 2'000'000U, std::span(&out, 1));
    EXPECT_EQ(out, 2'000'000U);
}

TEST(Specialisation, CanBeTurnedOff) {
    const Device device({.engine = Engine::Interp, .specialise = false});
    const Kernel kernel = parse(strided_sum);
    EXPECT_TRUE(Launch().compiles(device, kernel));
    EXPECT_FALSE((Launch{3, 4, 5, 6, 7}.compiles(device, kernel)));
}

TEST(Specialisation, LeavesOutWhatSteersNothing) {
    const Device device({.engine = Engine::Interp});
    const Kernel kernel = parse("kernel k(seed: u32, out: mut [u32]) { out[0] = seed * 3; }");
    u32 out = 0;
    device.launch(kernel, 1, 1, 1U, std::span(&out, 1));
    EXPECT_EQ(device.launch(kernel, 1, 1, 2U, std::span(&out, 1)).compile_time.count(), 0);
    EXPECT_EQ(out, 6U);
}

} // namespace
} // namespace cuberef::test
