#include "marked.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

TEST(Uninitialized, ReachingAStoreABranchOrAnIndex) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    out[UNIT_POS] = v + 1; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    if v > 0 { out[UNIT_POS] = 1; } // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    let w = out[v]; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    atomic_add(out[0], v); // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    for i in 0..v % 4 {} // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Uninitialized, UnlessDropped) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < 32 { a[UNIT_POS] = 1; }
    out[UNIT_POS] = select(UNIT_POS < «33|32», a[UNIT_POS], 0); // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 1];
    out[UNIT_POS] = a[0] & «1|0»; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 1];
    if (UNIT_POS < «1|0») & (a[0] > 2) { out[0] = 1; } // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 1];
    let mut v = a[0];
    if UNIT_POS < «63|64» { v = 2; }
    out[UNIT_POS] = v; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Uninitialized, ThroughOtherArraysLoopsAndPlanes) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    shared b: [u32; 64];
    b[63 - UNIT_POS] = v;
    sync_cube();
    if UNIT_POS == 0 { out[0] = b[0]; } // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    if UNIT_POS < «32|64» { a[UNIT_POS] = 1; }
    let v = a[UNIT_POS];
    let mut sum = 0;
    for i in 0..len(out) { sum += v; }
    out[UNIT_POS] = sum; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 1];
    if UNIT_POS != «5|99» { a[0] = 1; }
    let sum = plane_sum(a[0]);
    if UNIT_POS == 0 { out[0] = sum; } // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 1];
    if UNIT_POS % 32 == 5 { a[0] = 1; }
    out[UNIT_POS] = plane_broadcast(a[0], «4|5»); // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 1];
    if UNIT_POS != «5|99» { a[0] = 1; }
    if plane_any(a[0] == 0) { out[UNIT_POS] = 1; } // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Uninitialized, LaneByLane) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32x4; 1];
    a[0][1] = 7;
    out[UNIT_POS] = (a[0] * 2)[«0|1»]; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Uninitialized, InEachCubeAnew) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 1];
    if CUBE_POS < «1|2» { a[0] = 1; }
    out[CUBE_POS] = a[0]; // finding: uninitialized
}
launch cubes(2) dim(1) { out = zeros(2); })");
}

TEST(Uninitialized, UnderAnAtomic) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    atomic_add(out[0], 1); // finding: uninitialized
}
launch cubes(3) dim(8) { out = «uninit|zeros»(1); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 1];
    if UNIT_POS == «64|0» { a[0] = 0; }
    sync_cube();
    atomic_add(a[0], 1);
    sync_cube();
    out[UNIT_POS] = a[0]; // finding: uninitialized
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Uninitialized, InABufferThatTheKernelFills) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS < «63|64» { out[UNIT_POS] = 0xFFFFFFFF; }
    out[UNIT_POS] += 1; // finding: uninitialized
}
launch cubes(1) dim(64) { out = uninit(64); })");
}

TEST(Uninitialized, NamesTheUseTheLoadAndTheArray) {
    const Finding found = only_finding(R"(
kernel k(out: mut [u32]) {
    shared tile: [u32; 64];
    let v = tile[UNIT_POS];
    if UNIT_POS == 9 { out[0] = 100 / v << v; }
}
launch cubes(1) dim(64) { out = zeros(64); })");
    EXPECT_THAT(found.message,
                HasSubstr("unit 9 of cube 0 stores to `out` a value that was read from `tile[9]`"));
    ASSERT_EQ(found.places.size(), 2);
    EXPECT_EQ(found.places[0].line, 5);
    EXPECT_EQ(found.places[1].line, 4);
}

class Histories : public testing::Test {
protected:
    template <class T>
    void fill(const Device& device, const Buffer<T>& buffer, u32 count) const {
        const std::string type = to_string(scalar_of<T>);
        device.launch(Program::parse("kernel k(b: mut [" + type + "]) { b[UNIT_POS] = -1; }").kernel(), 1,
                      count, buffer);
    }

    /// How many of its elements count as unwritten.
    template <class T>
    u64 unwritten(const Buffer<T>& buffer) const {
        const Program program =
            Program::parse("kernel k(b: [" + to_string(scalar_of<T>) + "]) { if b[UNIT_POS] == 1 {} }");
        const std::vector<Finding> found = gtest::findings_of(program.kernel(), 1, buffer.size(), buffer);
        return found.empty() ? 0 : found[0].count;
    }

    const Device checking{{.check = true}};
    const Device plain{};
};

TEST_F(Histories, BuffersRememberAcrossLaunches) {
    const Buffer<i8> buffer = checking.empty<i8>(100);
    EXPECT_EQ(unwritten(buffer), 100);
    fill(checking, buffer, 67);
    EXPECT_EQ(unwritten(buffer), 33);
    fill(checking, buffer, 100);
    EXPECT_EQ(unwritten(buffer), 0);
}

TEST_F(Histories, WritesThatTheCheckerDidNotSeeAreNoFalseAlarm) {
    const Buffer<i32> by_host = checking.empty<i32>(8);
    std::ranges::fill(by_host, -1);
    EXPECT_EQ(unwritten(by_host), 0);
    const Buffer<i32> by_kernel = checking.empty<i32>(8);
    fill(plain, by_kernel, 8);
    EXPECT_EQ(unwritten(by_kernel), 0);
    EXPECT_EQ(unwritten(checking.upload(std::vector<f32>(8, std::bit_cast<f32>(~0U)))), 0);
}

TEST_F(Histories, FloatsShowWhatOthersLeftUnwritten) {
    const Buffer<f32> buffer = checking.empty<f32>(8);
    fill(plain, buffer, 3);
    buffer[7] = std::bit_cast<f32>(0x00FFFFFF);
    EXPECT_EQ(unwritten(buffer), 4);
}

} // namespace
} // namespace cuberef::test
