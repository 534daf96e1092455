#include "marked.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

TEST(UndefinedArithmetic, Division) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = 7 / (UNIT_POS + «0|1»); // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = mod_floor(i8x2(7, 7), i8x2(1, «0|2»)); // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = (i32::MIN + «0|1») % (UNIT_POS as i32 - 64); // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(UndefinedArithmetic, Shifts) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = 1 << (UNIT_POS % «33|32»); // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = 1i64 >> (UNIT_POS as i64 - «1|0»); // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = 1u8 << (UNIT_POS % «9|8»); // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(UndefinedArithmetic, Casts) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = (UNIT_POS as f32 - «1.0|0.99») as u32; // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = «2147483648.0|-2147483648.0» as i32; // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = («128.0|127.9»f16) as i8; // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    let v = (0.0f64 / «0.0|1.0») as i64; // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(UndefinedArithmetic, OnlyInActiveUnits) {
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS >= «0|1» { out[UNIT_POS] = 7 / UNIT_POS; } // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
    expect_pair(R"(
kernel k(out: mut [u32]) {
    if UNIT_POS «>=|>» 0 && 7 % UNIT_POS == 1 { out[UNIT_POS] = 1; } // finding: undefined-arithmetic
}
launch cubes(1) dim(64) { out = zeros(64); })");
}

TEST(UndefinedArithmetic, GivesTheValue) {
    const Finding found = only_finding(R"(
kernel k(out: mut [u32]) {
    let v = (UNIT_POS as f32 * 100.5) as u8;
}
launch cubes(1) dim(64) { out = zeros(64); })");
    EXPECT_THAT(found.message, HasSubstr("unit 3 of cube 0 converts 301.5 to u8"));
}

TEST(UndefinedArithmetic, DefinedResultsAreNoFinding) {
    EXPECT_NO_FINDINGS(Program::parse(R"(
kernel k(out: mut [u32]) {
    let x = UNIT_POS as f32;
    let a = 1.0 / x + exp(x * 100.0) + sin(x * 1e30) + (x * 1e9) as f16 as f32;
    out[UNIT_POS] = (i32::MAX + UNIT_POS as i32) as u32 + (a > 0.0) as u32 + (-128i8 / -1) as u32;
}
launch cubes(1) dim(64) { out = zeros(64); })"));
}

} // namespace
} // namespace cuberef::test
