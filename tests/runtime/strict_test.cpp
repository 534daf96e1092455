#include "runtime/on_device.hpp"

#include "passes/defer_atomics.hpp"
#include "support/failure.hpp"

namespace cuberef::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

CUBEREF_ON_DEVICE(Strict);

TEST_P(Strict, NamesEachKindOfAccessAndTouchesNothing) {
    const Device strict = device({.bounds = Bounds::Strict});
    const std::vector<u32> x{1, 2, 3, 4};
    std::vector<u32> memory{9, 9, 9, 9};
    const auto failure = [&](const std::string& statement) {
        const Kernel kernel =
            parse("kernel k(x: [u32x2], out: mut [u32]) {\nshared s: [u32; 3];\n" + statement + "}");
        return failure_of<LaunchError>([&] { strict.launch(kernel, 1, 4, x, std::span(memory).first(2)); });
    };
    EXPECT_THAT(failure("out[UNIT_POS] = 9;"),
                AllOf(HasSubstr(":3:"), HasSubstr("cube 0 writes `out` at 2, but its length is 2")));
    EXPECT_THAT(failure("out[0] = x[UNIT_POS + 3][0] + 9;"),
                HasSubstr("reads `x` at 3, but its length is 2"));
    EXPECT_THAT(failure("atomic_add(out[3], 1);"), HasSubstr("has an atomic on `out` at 3,"));
    EXPECT_THAT(failure("s[UNIT_POS] = 1;"), HasSubstr("writes `s` at 3, but its length is 3"));
    EXPECT_THAT(failure("out[u64::MAX - 5] = 1;"), HasSubstr("at 4294967295 or more"));
    EXPECT_THAT(memory, ElementsAre(9, 9, 9, 9));
    EXPECT_EQ(failure("if UNIT_POS < len(out) { out[UNIT_POS] = x[UNIT_POS][1]; }"), "nothing was thrown");
    EXPECT_THAT(memory, ElementsAre(2, 4, 9, 9));
}

TEST_P(Strict, ReportsTheLowestCubeAtAnyThreadCount) {
    const Kernel kernel = parse(R"(kernel k(x: [u32], out: mut [u32]) {
        let mut sum = 0;
        for i in 0..len(x) { sum += x[i + select(CUBE_POS >= 900, 7, 0)]; }
        out[ABSOLUTE_POS + select(CUBE_POS % 250 == 249, 100000, 0)] = sum;
    })");
    std::vector<u32> x(20), out(1000 * 40);
    for (const unsigned threads : {1U, 2U, 7U})
        EXPECT_THAT(
            failure_of<LaunchError>([&] {
                device({.threads = threads, .bounds = Bounds::Strict}).launch(kernel, 1000, 40, x, out);
            }),
            AllOf(HasSubstr(":4:"), HasSubstr("cube 249 writes `out` at 109960, but its length is 40000")));
}

TEST_P(Strict, LeavesADeadlockItsOwnReport) {
    const Kernel kernel = parse(R"(kernel k(out: mut [u32]) {
        shared flag: [u32; 1];
        flag[0] = 0;
        sync_cube();
        while atomic_load(flag[0]) == 0 {}
        out[UNIT_POS] = 1;
    })");
    std::vector<u32> out(64);
    EXPECT_THAT([&] { device({.bounds = Bounds::Strict}).launch(kernel, 1, 64, out); },
                fails_with<LaunchError>("deadlock in cube 0: planes 0-1 wait"));
}

TEST(StrictBounds, LeaveCubesParallel) {
    const Kernel kernel =
        parse("kernel k(x: [u32], bins: mut [u32]) { atomic_add(bins[x[ABSOLUTE_POS]], 1); }");
    const passes::AtomicOrder order = passes::lower(kernel.ir(), {.dim = 64, .bounds = Bounds::Strict}).order;
    EXPECT_FALSE(order.cubes);
    EXPECT_FALSE(order.planes);
    EXPECT_FALSE(
        passes::lower(kernel.ir(), {.dim = 64, .bounds = Bounds::Strict, .aliased = true}).order.cubes);

    const Kernel sum = parse(R"(kernel k(n: u32, x: [f32], total: mut [f32]) {
        let mut sum = 0.0;
        for i in 0..n { sum += x[i]; }
        atomic_add(total[0], sum);
    })");
    passes::Lowered lowered = passes::lower(sum.ir(), {.dim = 64, .bounds = Bounds::Strict});
    EXPECT_TRUE(passes::defer_atomics(lowered));
}

} // namespace
} // namespace cuberef::test
