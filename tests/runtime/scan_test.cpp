#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <numeric>

namespace cuberef::test {
namespace {

class LookBackScan : public OnEachEngine {};

// Each cube spins until the one before it has published its total.
TEST_P(LookBackScan, FinishesInOnePass) {
    const Kernel kernel = Program::parse(R"(kernel scan(x: [u32], totals: mut [u64], out: mut [u32]) {
        shared before: [u32; 1];
        let sum = plane_inclusive_sum(x[ABSOLUTE_POS]);
        if UNIT_POS == CUBE_DIM - 1 {
            let mut seen = 1u64 << 32;
            if CUBE_POS > 0 {
                loop {
                    seen = atomic_load(totals[CUBE_POS - 1]);
                    if seen != 0 { break; }
                }
            }
            before[0] = seen as u32;
            atomic_store(totals[CUBE_POS], seen + sum as u64);
        }
        sync_cube();
        out[ABSOLUTE_POS] = before[0] + sum;
    })")
                              .kernel();
    constexpr u32 cubes = 500;
    std::vector<u32> x(cubes * 32);
    std::iota(x.begin(), x.end(), 0);
    std::vector<u32> expected(x.size());
    std::inclusive_scan(x.begin(), x.end(), expected.begin());
    for (const unsigned threads : {1, 2, 7}) {
        std::vector<u64> totals(cubes);
        std::vector<u32> out(x.size());
        Device({.engine = GetParam(), .threads = threads}).launch(kernel, cubes, 32, x, totals, out);
        EXPECT_EQ(out, expected) << threads << " threads";
    }
}

CUBEREF_ON_EACH_ENGINE(LookBackScan);

} // namespace
} // namespace cuberef::test
