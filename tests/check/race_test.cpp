#include "marked.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

TEST(Race, BetweenPlanes) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    a[UNIT_POS] = 1;
    «|sync_cube();»
    let v = a[63 - UNIT_POS]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    a[UNIT_POS] = 1;
    «sync_plane|sync_cube»();
    let v = a[63 - UNIT_POS]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS] = 1;
    «|sync_storage();»
    let v = out[63 - UNIT_POS]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Race, WithinAPlane) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    a[UNIT_POS] = 1;
    «|sync_plane();»
    let v = a[UNIT_POS ^ 1]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS] = 1;
    «let s = plane_sum(1)|sync_plane()»;
    let v = out[UNIT_POS ^ 1]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Race, WhenTheReadRunsFirst) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = out[63 - UNIT_POS]; // finding: race
    «|sync_cube();»
    out[UNIT_POS] = v; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Race, InOneStatement) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS «/ 2|»] = UNIT_POS; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Race, BetweenCubes) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[«UNIT_POS|ABSOLUTE_POS»] = 1; // finding: race
}
launch cubes(2) dim(32) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[CUBE_POS] = 1;
    sync_storage();
    let v = out[CUBE_POS «^ 1|»]; // finding: race
}
launch cubes(64) dim(1) { out = zeros(64); })");
}

TEST(Race, AtomicsOrderOnlyThemselves) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS == 0 { «out[0] = 1|atomic_store(out[0], 1)»; } // finding: race
    atomic_add(out[0], 1);
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = out[0]; // finding: race
    let w = «atomic_add(out[0], 1)|atomic_load(out[0])»;
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS == 0 { out[1] = 5; atomic_store(out[0], 1); }
    «|sync_cube();»
    if atomic_load(out[0]) == 1 { let v = out[1]; } // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(Race, WhereEachBarrierOrdersItsOwnMemory) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS] = 1;
    «sync_cube|sync_storage»();
    let v = out[63 - UNIT_POS]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })",
                {.profile = "webgpu"});
    expect_pair(R"(
kernel k(out: mut [u32]) {
    shared a: [u32; 64];
    a[UNIT_POS] = 1;
    «sync_storage|sync_cube»();
    let v = a[63 - UNIT_POS]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })",
                {.profile = "webgpu"});
}

TEST(Race, WhereEitherBarrierOrdersBoth) {
    for (const char* profile : {"default", "cuda", "h100", "hip"})
        expect_pair(R"(
kernel k(out: mut [u32]) {
    out[UNIT_POS] = 1;
    «|sync_cube();»
    let v = out[63 - UNIT_POS]; // finding: race
}
launch cubes(1) dim(64) { out = zeros(64); })",
                    {.profile = profile});
}

TEST(Race, EveryLineIsFound) {
    EXPECT_TRUE(is_judged_as_marked(R"(
kernel k(out: mut [u32]) {
    let a = out[(UNIT_POS + 1) % 64]; // finding: race
    let b = out[(UNIT_POS + 2) % 64]; // finding: race
    let own = out[UNIT_POS];
    let c = out[(UNIT_POS + 3) % 64]; // finding: race
    let d = out[(UNIT_POS + 4) % 64]; // finding: race
    out[UNIT_POS] = a + b + c + d + own;
}
launch cubes(1) dim(64) { out = zeros(64); })"));
}

TEST(Race, BetweenBuffersThatOverlapIsExactToTheByte) {
    const Program program = Program::parse("kernel k(words: mut [u32], bytes: [u8]) { if UNIT_POS == 0 { "
                                           "words[0] = 1; } else { let v = bytes[0]; } }");
    std::array<u32, 2> memory{};
    const auto from = [&](std::size_t byte) {
        return std::span(reinterpret_cast<const u8*>(memory.data()) + byte, 2);
    };
    EXPECT_FINDING(FindingKind::Race, program.kernel(), 1, 2, memory, from(3));
    EXPECT_NO_FINDINGS(program.kernel(), 1, 2, memory, from(4));
}

TEST(Race, SaysWhenTheValuesAreTheSame) {
    const auto message = [](const std::string& value) {
        return only_finding("kernel k(out: mut [f32x4]) { out[0] = f32x4(1.0, 2.0, " + value +
                            ", 4.0); }"
                            "launch cubes(3) dim(40) { out = zeros(4); }")
            .message;
    };
    EXPECT_THAT(message("3.0"), HasSubstr("both store the same value"));
    EXPECT_THAT(message("(ABSOLUTE_POS == 119) as f32"), testing::Not(HasSubstr("same value")));
}

TEST(Race, TheBuffersHoldTheResultOfOneRun) {
    const Program program = Program::parse("kernel k(out: mut [u32]) { out[0] += 1; }");
    std::array<u32, 1> out{};
    EXPECT_FINDING(FindingKind::Race, program.kernel(), 100, 1, out);
    EXPECT_EQ(out[0], 100);
}

TEST(Race, IsCountedInFullOverManyPages) {
    const Finding found = only_finding("kernel k(out: mut [u8]) { out[ABSOLUTE_POS % len(out)] = 1; }"
                                       "launch cubes(1600) dim(500) { out = zeros(400000); }");
    EXPECT_EQ(found.count, 400'000);
    EXPECT_THAT(found.message,
                HasSubstr("unit 0 of cube 800 writes `out[0]`, and unit 0 of cube 0 writes it"));
}

TEST(Race, FindingsAreTheSameAtAnyThreadCount) {
    // What each cube does depends on the race.
    const Program program = Program::parse(R"(
kernel k(out: mut [u32]) {
    let seen = out[CUBE_POS % 7];
    out[(CUBE_POS + UNIT_POS) % 7] = seen + CUBE_POS;
    if seen % 3 == 0 { out[7 + seen % 100] = 12 / (seen % 5); }
}
launch cubes(3000) dim(3) { out = zeros(64); })");
    const std::string alone = diagnostics(gtest::findings_of({.threads = 1}, program));
    EXPECT_THAT(alone,
                testing::AllOf(HasSubstr("race"), HasSubstr("out-of-bounds"), HasSubstr("divides by zero")));
    for (const unsigned threads : {2, 3, 7})
        EXPECT_EQ(diagnostics(gtest::findings_of({.threads = threads}, program)), alone);
}

} // namespace
} // namespace cuberef::test
