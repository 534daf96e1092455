#include "marked.hpp"
#include "support/failure.hpp"

#include <cuberef/cuberef.hpp>

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

/// Two cubes of two planes, with a barrier `b` that takes 64 arrivals and one `t` that takes one.
std::string around(const std::string& body) {
    return R"(kernel k(x: mut [u32], map: mut TensorMap<u32>, out: mut [u32]) {
    shared s: [u32; 128]; shared b: barrier; shared t: barrier; local own: barrier;
    if UNIT_POS == 0 { barrier_init(b, 64); barrier_init(t, 1); }
    sync_cube();
    let base = CUBE_POS * 64; let other = 63 - UNIT_POS; let row = CUBE_POS as i32 * 2;
)" + body + R"(
}
launch cubes(2) dim(64) { x = iota(128); map = iota(128) shape(4, 32) tiled(2, 32); out = zeros(128); })";
}

/// The verdict must not depend on who runs first.
void expect_pair_in_any_order(const std::string& text) {
    for (const u64 schedule : {0, 1, 2})
        expect_pair(text, {.schedule = schedule});
}

void expect_race(const std::string& body) {
    expect_pair_in_any_order(around(body));
}

TEST(BarrierObjects, OrderWhatCameBeforeAnArrivalWithWhatFollowsTheWait) {
    expect_race(R"(s[UNIT_POS] = 1;
        «barrier_arrive|barrier_arrive_and_wait»(b);
        let v = s[other]; // finding: race)");
    expect_race(R"(«|out[ABSOLUTE_POS] = 1;» let token = barrier_arrive(b); «out[ABSOLUTE_POS] = 1;|»
        barrier_wait(b, token);
        let v = out[base + other]; // finding: race)");
    expect_race(R"(s[UNIT_POS] = 1; «|sync_cube();»
        if UNIT_POS == 0 { barrier_arrive(t); }
        barrier_wait_parity(t, 0);
        let v = s[other]; // finding: race)");
}

TEST(BarrierObjects, PassOnWhatAUnitHasWaitedFor) {
    expect_race(R"(if PLANE_POS == 1 { s[UNIT_POS] = 1; «|sync_plane();» }
        if UNIT_POS == 40 { barrier_arrive(t); }
        if UNIT_POS == 0 { barrier_wait(t, 0); }
        sync_plane();
        if PLANE_POS == 0 { let v = s[other]; } // finding: race)");
}

TEST(BarrierObjects, AWaitCoversOnlyItsOwnPhase) {
    expect_race(R"(if UNIT_POS == 0 { barrier_arrive(t); s[0] = 1; barrier_arrive(t); }
        if UNIT_POS == 63 { barrier_wait(t, «0|1»); let v = s[0]; } // finding: race)");
    expect_race(R"(if UNIT_POS == 0 { barrier_arrive(t); }
        barrier_wait(t, 0);
        sync_cube();
        if UNIT_POS == 0 { barrier_init(t, 1); }
        sync_cube();
        if UNIT_POS == 0 { memcpy_async(t, x[base], s[0], 1); barrier_arrive(t); }
        «|barrier_wait_parity(t, 0);»
        let v = s[0]; // finding: race)");
}

TEST(BarrierObjects, MustBeInitialisedBeforeAnyoneUsesThem) {
    expect_pair(around(R"(shared late: barrier;
        if UNIT_POS == 0 { barrier_init(late, 64); } «|sync_cube();»
        barrier_arrive_and_wait(late); // finding: race)"));
    EXPECT_THAT(only_finding(around("shared many: [barrier; 3]; barrier_arrive(many[2]);")).message,
                HasSubstr("uses barrier `many[2]` before anything has initialised it"));
    expect_pair(around("barrier_arrive(b[UNIT_POS / «63|64»]); // finding: out-of-bounds"));
}

TEST(BarrierObjects, UnitsOfAPlaneThatWaitForEachOtherStillMeet) {
    expect_pair(around(R"(if UNIT_POS == 0 { barrier_wait(t, 0); }
        s[UNIT_POS] = 1;
        if UNIT_POS == 1 { barrier_arrive(t); }
        «|sync_plane();»
        let v = s[UNIT_POS ^ 1]; // finding: race)"));
}

TEST(Copies, RaceWithTheirOwnUnitUntilItWaits) {
    expect_race(R"(memcpy_async(own, x[ABSOLUTE_POS], s[UNIT_POS], 1);
        «barrier_arrive|barrier_arrive_and_wait»(own);
        out[ABSOLUTE_POS] = s[UNIT_POS]; // finding: race)");
    expect_race(R"(memcpy_async(own, x[ABSOLUTE_POS], s[UNIT_POS], 1);
        «|barrier_arrive_and_wait(own);»
        x[ABSOLUTE_POS] = 0; // finding: race)");
    expect_race(R"(for i in 0..2 {
        memcpy_async(own, x[ABSOLUTE_POS], s[UNIT_POS], 1); // finding: race
        «|barrier_arrive_and_wait(own);» })");
    EXPECT_THAT(
        only_finding(around("if UNIT_POS == 3 { memcpy_async(b, x[0], s[5], 1); s[5] = 1; }")).message,
        HasSubstr("unit 3 of cube 0 writes `s[5]`, and a copy by unit 3 of cube 0 writes it"));
}

TEST(Copies, OutlastACubeBarrier) {
    expect_race(R"(memcpy_async_cooperative(b, x[base..base + 64], s);
        «sync_cube()|barrier_arrive_and_wait(b)»;
        out[ABSOLUTE_POS] = s[other]; // finding: race)");
    expect_race(R"(memcpy_async(own, x[ABSOLUTE_POS], s[UNIT_POS], 1);
        «sync_cube(); barrier_arrive_and_wait(own);|barrier_arrive_and_wait(own); sync_cube();»
        out[ABSOLUTE_POS] = s[other]; // finding: race)");
    expect_race(
        R"(if UNIT_POS == 0 { barrier_arrive_tx(t, 1, 256); tma_load(t, map, s, row, 0); «|barrier_wait(t, 0);» }
        sync_cube();
        let v = s[other]; // finding: race)");
}

TEST(Copies, BelongToThePhaseThatTheirUnitStillHoldsOpen) {
    expect_race(R"(«let token = barrier_arrive(b);|» if UNIT_POS == 0 { memcpy_async(b, x[base], s[0], 64); }
        barrier_wait(b, «token|barrier_arrive(b)»);
        if UNIT_POS > 0 { let v = s[UNIT_POS]; } // finding: race)");
    expect_race(R"(if UNIT_POS == 0 {
            barrier_arrive_tx(t, 1, «256|512»);
            tma_load(t, map, s, row, 0);
            memcpy_async_tx(t, x[base], s[64], 64);
        }
        barrier_wait(t, 0);
        out[ABSOLUTE_POS] = s[UNIT_POS] + s[64 + UNIT_POS]; // finding: race)");
}

TEST(Copies, NeedTheirCommit) {
    expect_race(R"(copy_async(x[ABSOLUTE_POS], s[UNIT_POS], 1);
        «|commit_copy_async(b);» barrier_arrive_and_wait(b);
        out[ABSOLUTE_POS] = s[other]; // finding: race)");
    expect_race(R"(copy_async(x[ABSOLUTE_POS], s[UNIT_POS], 1);
        commit_copy_async(own); «|commit_copy_async(b);» barrier_arrive_and_wait(b);
        out[ABSOLUTE_POS] = s[other]; // finding: race)");
}

TEST(Copies, ThatStoreEndWithTheirGroup) {
    const auto after = [](const std::string& rest) {
        expect_race(R"(s[UNIT_POS] = 1; sync_async_proxy_shared(); sync_cube();
            if UNIT_POS == 0 { tma_store(s, map, row, 0); )" +
                    rest + " } // finding: race");
    };
    after("«|tma_commit_group();» tma_wait_group_read(0); s[9] = 2;");
    after("tma_commit_group(); tma_commit_group(); tma_wait_group(«2|1»); s[9] = 2;");
    after("tma_commit_group(); «tma_wait_group_read|tma_wait_group»(0); let v = map[base];");
}

TEST(Copies, RaceBetweenCubesAndMayStray) {
    expect_pair(around(R"(memcpy_async_cooperative(b, x[base], out[«0|base»], 64); // finding: race
        barrier_arrive_and_wait(b);)"));
    expect_pair(around("memcpy_async_cooperative(b, x[base], s[0], «65|64»); // finding: out-of-bounds"));
    expect_pair(around("if UNIT_POS == 0 { copy_async(x[128], s[0], 4«|, 0»); } // finding: out-of-bounds"));
    // Outside its tensor a map fills, which is no fault.
    expect_pair(
        around("if UNIT_POS == 0 { tma_load(t, map, s[«96|64»], 3, -4); } // finding: out-of-bounds"));
}

TEST(Copies, CarryUnwrittenValues) {
    expect_pair(around(R"(memcpy_async_cooperative(b, x[base], s[0], «60|64»); barrier_arrive_and_wait(b);
        out[ABSOLUTE_POS] = s[other]; // finding: uninitialized)"));
}

TEST(Pipelines, WithTwoBuffersNeedEachOfTheirWaits) {
    const auto pipeline = [](const std::string& empty, const std::string& full, const std::string& release) {
        return R"(kernel k(x: TensorMap<f32>, out: mut [f32]) {
    shared ring: [f32; 128]; shared full: [barrier; 2]; shared empty: [barrier; 2];
    if UNIT_POS < 2 { barrier_init(full[UNIT_POS], 1); barrier_init(empty[UNIT_POS], 64); }
    sync_cube();
    let mut sum = 0.0;
    for step in 0..25 {
        let slot = step % 2;
        if UNIT_POS == 64 {
            )" +
               empty + R"(
            barrier_arrive_tx(full[slot], 1, 256);
            tma_load(full[slot], x, ring[slot * 64], step as i32, 0); // finding: race
        } else if UNIT_POS < 64 {
            )" +
               full + " " + release + R"(
        }
    }
    out[ABSOLUTE_POS] = sum;
}
launch cubes(3) dim(96) { x = iota(1600) shape(25, 64) tiled(1, 64); out = uninit(288); })";
    };
    const std::string empty = "barrier_wait_parity(empty[slot], (step / 2 + 1) % 2);";
    const std::string full = "barrier_wait(full[slot], step / 2);";
    const std::string read = "sum += ring[slot * 64 + 63 - UNIT_POS];";
    const std::string release = "barrier_arrive(empty[slot]);";
    expect_pair_in_any_order(pipeline("«|" + empty + "»", full, read + release));
    expect_pair_in_any_order(pipeline(empty, full, "«" + release + read + "|" + read + release + "»"));
    const std::string early = "let v = ring[slot * 64];";
    expect_pair_in_any_order(pipeline(empty, "«" + early + full + "|" + full + early + "»", release));
}

TEST(Pipelines, ThatDeadlockStillShowTheirRaces) {
    const Program stuck = Program::parse(around("s[0] = UNIT_POS; barrier_wait(t, 0);"));
    EXPECT_THAT(failure_of<LaunchError>([&] { gtest::findings_of({}, stuck); }),
                testing::AllOf(HasSubstr("deadlock in cube 0"), HasSubstr("error: race: ")));
}

TEST(Pipelines, InCppAreJudgedAlike) {
    const auto staged = [](bool waits) {
        return kernel("staged", [=](Array<f32> x, ArrayMut<f32> out) {
            const SharedArray<f32> tiles(64);
            const BarrierArray landed = BarrierArray::local(2);
            memcpy_async(landed[0], x[UNIT_POS], tiles[UNIT_POS], 1);
            for_(range(0, 4), [&](auto step) {
                const auto next = (step + 1) % 2;
                memcpy_async(landed[next], x[step * 32 + UNIT_POS], tiles[next * 32 + UNIT_POS], 1);
                if (waits) barrier_arrive_and_wait(landed[step % 2]);
                sync_cube();
                out[UNIT_POS] += tiles[step % 2 * 32 + 31 - UNIT_POS];
                sync_cube();
            });
        });
    };
    std::vector<f32> x(128), out(32);
    EXPECT_NO_FINDINGS(staged(true), 1, 32, x, out);
    EXPECT_FINDING(FindingKind::Race, staged(false), 1, 32, x, out);
}

TEST(CubeFragments, NeedTheWholeCube) {
    expect_pair(around(R"(matrix c: Accumulator<i32, 8, 8, 8, Cube>;
        if UNIT_POS < «32|64» { cmma_fill(c, 1); } // finding: barrier-divergence)"));
    expect_pair(around(R"(matrix c: Accumulator<i32, 8, 8, 8, Cube>; «|cmma_fill(c, 1);»
        cmma_store(c, view::<i32>(out)[base], 8, col_major); // finding: uninitialized
        let v = out[ABSOLUTE_POS];)"));
}

TEST(Lanes, AStrayOneInAStoreIsOutOfBounds) {
    const std::string store = "view::<u32x2>(s)[UNIT_POS][x[«2|1»]] = 1; // finding: out-of-bounds";
    expect_pair(around(store));
    EXPECT_THAT(only_finding(around("view::<u32x2>(s)[UNIT_POS][x[2]] = 1;")).message,
                HasSubstr("writes lane 2 of a line of 2"));
}

TEST(Variables, WithoutAValueAreUnwritten) {
    expect_pair(around(R"(let mut v: u32; if UNIT_POS < 60 { v = 1; } «|else { v = 2; }»
        out[ABSOLUTE_POS] = v; // finding: uninitialized)"));
    expect_pair(around(R"(let mut v: u32x2; v[0] = 1;
        if v[«1|0»] == 0 { return; } // finding: uninitialized)"));
    expect_pair(around(R"(for i in 0..2 { let mut seen: bool; if i «== 0|< 2» { seen = false; }
        if seen { break; } } // finding: uninitialized)"));
    EXPECT_THAT(
        only_finding(around("let mut total: f32; out[ABSOLUTE_POS] = (total + 1) as u32;")).diagnostic,
        HasSubstr("`total` is declared here without a value"));
}

} // namespace
} // namespace cuberef::test
