// Float sums whose atomics are logged by parallel cubes, against the same sums made in order by plain C++.
#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <random>

namespace cuberef::test {
namespace {

class DeferredAtomics : public OnEachEngine {};

TEST_P(DeferredAtomics, SumInTheOrderOfCubesPlanesAndUnits) {
    const Kernel kernel =
        Program::parse(R"(kernel k(x: [f32], sums: mut [f32], wide: mut [f64], count: mut [u32]) {
        shared values: [f32; 12];
        values[UNIT_POS] = x[CUBE_POS * 12 + UNIT_POS];
        sync_cube();
        let v = values[11 - UNIT_POS];
        if v > 0.0 { atomic_add(sums[CUBE_POS % 3], v); }
        atomic_sub(sums[0], v * 0.5);
        if UNIT_POS == 0 {
            atomic_add(wide[0], v as f64 * 1.1);
            atomic_add(wide[0x2000000000000000u64], 1.0);
            atomic_add(count[0], 1);
        }
    })")
            .kernel();
    constexpr u32 units = 12;
    constexpr u32 plane = 4;
    const Dim3 cubes(50, 7, 9);
    std::vector<f32> x(cubes.volume() * units);
    std::mt19937 random(1);
    for (f32& value : x)
        value = static_cast<f32>(static_cast<i32>(random())) / static_cast<f32>(1 + random() % 5000);

    std::array<f32, 3> expected{};
    f64 expected_wide = 0;
    for (u32 cube = 0; cube < cubes.volume(); ++cube) {
        const auto v = [&](u32 unit) { return x[cube * units + units - 1 - unit]; };
        expected_wide += f64{v(0)} * 1.1;
        for (u32 first = 0; first < units; first += plane) {
            for (u32 unit = first; unit < first + plane; ++unit)
                if (v(unit) > 0) expected[cube % 3] += v(unit);
            for (u32 unit = first; unit < first + plane; ++unit)
                expected[0] -= v(unit) * 0.5F;
        }
    }

    for (const unsigned threads : {1, 2, 7}) {
        // The third sum is past the end of the buffer, so it must stay untouched.
        std::array<f32, 3> sums{};
        std::array<f64, 1> wide{};
        std::array<u32, 1> count{};
        Device({.engine = GetParam(), .threads = threads, .plane = plane})
            .launch(kernel, cubes, units, x, std::span(sums).first(2), wide, count);
        EXPECT_EQ(sums, (std::array{expected[0], expected[1], 0.0F})) << threads << " threads";
        EXPECT_EQ(wide[0], expected_wide);
        EXPECT_EQ(count[0], cubes.volume());
    }
}

CUBEREF_ON_EACH_ENGINE(DeferredAtomics);

} // namespace
} // namespace cuberef::test
