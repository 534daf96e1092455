// Patterns for which the passes or the JIT have a quicker way, each against plain C++.
#include "runtime/on_device.hpp"

#include <numeric>

namespace cuberef::test {
namespace {

CUBEREF_ON_DEVICE(QuickerWays);

constexpr u32 odd_nan = 0xFF812345;
constexpr u32 canonical_nan = 0x7FFFFFFF;

std::span<f32> as_floats(std::vector<u32>& bits) {
    return {reinterpret_cast<f32*>(bits.data()), bits.size()};
}

TEST_P(QuickerWays, ASumKeepsItsFirstNanOnlyIfItsLoopNeverRuns) {
    const Kernel kernel = parse(R"(kernel k(sums: mut [f32]) {
        let mut sum = sums[UNIT_POS];
        for i in 0..UNIT_POS % 3 { sum += 1.0; }
        sums[UNIT_POS] = sum;
    })");
    std::vector<u32> bits(40, odd_nan);
    device().launch(kernel, 1, 40, as_floats(bits));
    for (std::size_t unit = 0; unit < bits.size(); ++unit)
        EXPECT_EQ(bits[unit], unit % 3 == 0 ? odd_nan : canonical_nan) << unit;
}

TEST_P(QuickerWays, ANanIsCanonicalHoweverItLeavesASharedArray) {
    for (const char* read : {"second[UNIT_POS]", "reinterpret::<f32>(view::<u32>(first)[UNIT_POS])"}) {
        const Kernel kernel = parse(fmt::format(R"(kernel k(x: mut [f32]) {{
            shared first: [f32; 16];
            shared second: [f32; 16];
            first[UNIT_POS] = x[UNIT_POS] + 1.0;
            sync_cube();
            second[UNIT_POS] = first[15 - UNIT_POS];
            sync_cube();
            x[UNIT_POS] = {};
        }})",
                                                read));
        std::vector<u32> bits(16, odd_nan);
        device().launch(kernel, 1, 16, as_floats(bits));
        EXPECT_THAT(bits, testing::Each(canonical_nan)) << read;
    }
}

TEST_P(QuickerWays, ASmallBufferOfAtomicsKeepsWhatItHeld) {
    const std::vector<std::pair<const char*, std::function<i32(i32, i32)>>> updates{
        {"add", std::plus()},
        {"sub", std::minus()},
        {"and", std::bit_and()},
        {"or", std::bit_or()},
        {"xor", std::bit_xor()},
        {"min", [](i32 a, i32 b) { return std::min(a, b); }},
        {"max", [](i32 a, i32 b) { return std::max(a, b); }}};
    for (const auto& [name, update] : updates) {
        const Kernel kernel = parse(fmt::format("kernel k(cells: mut [i32]) {{ atomic_{}(cells[ABSOLUTE_POS "
                                                "% 11 * 2], ABSOLUTE_POS as i32 % 1000 - 700); }}",
                                                name));
        // The last index is past the end, and every other cell is left alone.
        std::vector<i32> cells(24);
        std::iota(cells.begin(), cells.end(), -9);
        std::vector<i32> expected = cells;
        for (i32 unit = 0; unit < 3000 * 20; ++unit)
            if (const i32 index = unit % 11 * 2; index < 19)
                expected[index] = update(expected[index], unit % 1000 - 700);
        device().launch(kernel, 3000, 20, std::span(cells.data(), 19));
        EXPECT_EQ(cells, expected) << name;
    }
}

TEST_P(QuickerWays, ATransposedStoreLandsInItsPlace) {
    const Kernel kernel = parse(
        "kernel k(out: mut [u16]) { out[ABSOLUTE_POS_X * 17 + ABSOLUTE_POS_Y] = ABSOLUTE_POS as u16; }");
    for (const Dim3 dim : {Dim3(32, 8), Dim3(16, 16)}) {
        std::vector<u16> expected(64 * 17);
        for (u32 i = 0; i < 64 * 16; ++i)
            expected[i % 64 * 17 + i / 64] = i;
        std::vector<u16> out(expected.size());
        device().launch(kernel, {64 / dim.x, 16 / dim.y}, dim, std::span(out));
        EXPECT_EQ(out, expected);
    }
}

TEST_P(QuickerWays, NoCubeSeesWhatAnotherLeftInASharedArray) {
    for (const char* start :
         {"s[2 * UNIT_POS] = 1; sync_cube(); let seen = s[2 * UNIT_POS + 1]; sync_cube();",
          "let seen = s[2 * UNIT_POS + 1]; s[2 * UNIT_POS] = 1; s[2 * UNIT_POS + 1] = 1; sync_cube();",
          "if CUBE_POS > 9 { s[2 * UNIT_POS + 1] = 1; } s[2 * UNIT_POS] = 1; sync_cube();"
          "let seen = s[2 * UNIT_POS + 1]; sync_cube();",
          "s[UNIT_POS] = 1; sync_cube(); let seen = s[UNIT_POS + 40];"}) {
        for (const char* later : {"", "sync_cube(); s[2 * UNIT_POS + 1] = 5;"}) {
            std::vector<u32> out(std::size_t{3} * 40);
            device({.threads = 1})
                .launch(
                    parse(fmt::format(
                        "kernel k(out: mut [u32]) {{ shared s: [u32; 80]; {} out[ABSOLUTE_POS] = seen; {} }}",
                        start, later)),
                    3, 40, out);
            EXPECT_THAT(out, testing::Each(0xFFFFFFFF)) << start << later;
        }
    }
}

TEST(Auto, CompilesAheadOfOneLongCube) {
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    const Kernel kernel = parse(
        "kernel k(n: u32, out: mut [u32]) { let mut x = 1; for i in 0..n { x = x * 3 + i; } out[0] = x; }");
    u32 out = 0;
    EXPECT_EQ(Device().launch(kernel, 1, 1, 5'000'000U, std::span(&out, 1)).engine, Engine::Jit);
}

} // namespace
} // namespace cuberef::test
