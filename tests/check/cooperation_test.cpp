#include "marked.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

TEST(BarrierDivergence, BetweenIterationsShowsWhenPlanesTakeTurns) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    for i in 0..2 {
        out[1 + UNIT_POS] = atomic_add(out[0], 1);
        if i == «PLANE_POS|CUBE_POS» { sync_cube(); } // finding: barrier-divergence
    }
}
launch cubes(1) dim(64) { out = zeros(65); })");
}

TEST(BarrierDivergence, UnderABranchALoopOrAReturn) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS < «50|64» { sync_cube(); } // finding: barrier-divergence
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    for i in 0..«UNIT_POS|CUBE_POS» / 32 + 1 { sync_storage(); } // finding: barrier-divergence
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if «UNIT_POS|CUBE_POS» == 1 { return; }
    sync_cube(); // finding: barrier-divergence
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(BarrierDivergence, OnTwoSides) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if «UNIT_POS|CUBE_POS» < 32 {
        sync_cube(); // finding: barrier-divergence
    } else {
        sync_cube(); // finding: barrier-divergence
    }
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(BarrierDivergence, InAPlane) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS < «16|32» { sync_plane(); } // finding: barrier-divergence
}
launch cubes(1) dim(40) { out = zeros(1); })");
}

TEST(BarrierDivergence, WherePlanesTakeTurns) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    for i in 0..2 {
        out[1 + UNIT_POS] = atomic_add(out[0], 1);
        if UNIT_POS < «33|64» { sync_cube(); } // finding: barrier-divergence
    }
}
launch cubes(1) dim(64) { out = zeros(65); })");
}

TEST(BarrierDivergence, NamesTheAbsentUnits) {
    const Finding found = only_finding(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS != 3 && UNIT_POS < 50 && CUBE_POS > 0 { sync_cube(); }
}
launch cubes(4) dim(64) { out = zeros(1); })");
    EXPECT_THAT(found.message, HasSubstr("in cube 1, units 3, 50-63 do not reach"));
    EXPECT_EQ(found.count, 3);
}

TEST(InactiveLane, UnderABranch) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS < 16 { out[UNIT_POS] = plane_broadcast(UNIT_POS, «16|15»); } // finding: inactive-lane
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS >= «1|0» { let v = plane_shuffle_up(1.0, 1); } // finding: inactive-lane
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(InactiveLane, PastTheCubeOrThePlane) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = plane_shuffle_down(1, 1); // finding: inactive-lane
}
launch cubes(1) dim(«40|64») { out = zeros(1); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = plane_shuffle(1, «32|31»); // finding: inactive-lane
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = plane_shuffle_xor(1, «32|16»); // finding: inactive-lane
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(InactiveLane, AtAMatrixOp) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    matrix c: Accumulator<f32, 16, 16, 16>;
    if UNIT_POS < «16|32» { cmma_fill(c, 0.0); } // finding: inactive-lane
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(InactiveLane, ReductionsLeaveThemOut) {
    EXPECT_NO_FINDINGS(Program::parse(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS % 3 == 1 { out[UNIT_POS] = plane_sum(1) + plane_exclusive_sum(2) + plane_max(UNIT_POS); }
}
launch cubes(1) dim(50) { out = zeros(50); })"));
}

} // namespace
} // namespace cuberef::test
