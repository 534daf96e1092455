#include "marked.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

TEST(OutOfBounds, InABuffer) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS«+ 1|»] = 1; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    atomic_add(out[«64|63»], 1); // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS «- 1|»] = 1; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, WhenTheValueIsNeverUsed) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let unused = out[«64|63»]; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, InAnEmptyBuffer) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = out[0]; // finding: out-of-bounds
}
launch cubes(1) dim(1) { out = zeros(«0|1»); })");
}

TEST(OutOfBounds, InASharedArray) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; «63|64»];
    a[UNIT_POS] = 1; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, InALocalArrayThatWouldBecomeRegisters) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    local a: [u32; 4];
    #[unroll]
    for i in 0..«5|4» {
        a[i] = i; // finding: out-of-bounds
    }
    out[UNIT_POS] = a[1];
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, InAConstantArray) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    const a: [u32; 2] = [1, 2];
    out[UNIT_POS] = a[UNIT_POS % «3|2»]; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, InALine) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = u32x4(1, 2, 3, 4);
    out[UNIT_POS] = v[UNIT_POS % «5|4»]; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let mut v = u32x4(1, 2, 3, 4);
    v[UNIT_POS % «5|4»] = 0; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, WithWideIndices) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS as u64 + «4294967296|0»] = 1; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(OutOfBounds, InEveryBoundsMode) {
    for (const Bounds bounds : {Bounds::Clamp, Bounds::Unchecked, Bounds::Validate})
        expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = out[«1000000000|0»]; // finding: out-of-bounds
}
launch cubes(1) dim(64) { out = zeros(64); })",
                    {.bounds = bounds});
}

TEST(OutOfBounds, AgainstTheBindingAndNotItsPool) {
    const Program program = Program::parse("kernel k(out: mut [u32]) { out[UNIT_POS] = 1; }");
    std::vector<u32> pool(1024);
    EXPECT_FINDING(FindingKind::OutOfBounds, program.kernel(), 1, 33, std::span(pool).subspan(64, 32));
    EXPECT_EQ(pool[96], 0);
    EXPECT_NO_FINDINGS(program.kernel(), 1, 32, std::span(pool).subspan(64, 32));
}

TEST(OutOfBounds, AMillionAreOneFinding) {
    const Finding found = only_finding(R"(
kernel k(out: mut [u32]) {
    out[ABSOLUTE_POS] = 1;
}
launch cubes(1001) dim(1000) { out = zeros(1000); })");
    EXPECT_THAT(found.message, HasSubstr("unit 0 of cube 1 writes `out[1000]`, but its length is 1000"));
    EXPECT_EQ(found.count, 1'000'000);
    EXPECT_EQ(found.array, "out");
    EXPECT_EQ(found.index, 1000);
}

} // namespace
} // namespace cuberef::test
