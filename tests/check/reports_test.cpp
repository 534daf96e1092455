#include "marked.hpp"

#include <cuberef/cuberef.hpp>
#include <cuberef/sweep.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string two_faults = R"(kernel k(out: mut [u32]) {
    out[0] = 7 / UNIT_POS;
}
launch cubes(1) dim(2, 2) { out = zeros(1); })";

TEST(Reports, ReadLikeACompilers) {
    EXPECT_EQ(diagnostics(gtest::findings_of(Program::parse(two_faults, "k.cube"))),
              R"(k.cube:2:16: error: undefined-arithmetic: unit (0, 0) of cube 0 divides by zero in `/`
    out[0] = 7 / UNIT_POS;
               ^
k.cube:2:5: error: race: unit (1, 0) of cube 0 writes `out[0]`, and unit (0, 0) of cube 0 writes it, in no fixed order within a plane (3 times in all)
    out[0] = 7 / UNIT_POS;
    ^
k.cube:2:5: note: unit (0, 0) of cube 0 writes it here
    out[0] = 7 / UNIT_POS;
    ^
)");
}

TEST(Reports, ShowTheLinesOfCpp) {
    const Kernel shifted = kernel("shifted", [](ArrayMut<u32> out) {
        out[UNIT_POS + 1] = 1; // One too far.
    });
    const u32 line = __LINE__ - 2;
    std::vector<u32> out(8);
    const std::vector<Finding> found = gtest::findings_of(shifted, 1, 8, out);
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].places[0].line, line);
    EXPECT_THAT(found[0].diagnostic, HasSubstr("out[UNIT_POS + 1] = 1; // One too far."));
    EXPECT_NONFATAL_FAILURE(EXPECT_NO_FINDINGS(shifted, 1, 8, out),
                            "reports_test.cpp:" + std::to_string(line));
    EXPECT_NONFATAL_FAILURE(EXPECT_FINDING(FindingKind::Race, shifted, 1, 7, out), "found nothing");
}

TEST(Reports, AWaiverCoversOneKindOnOneLine) {
    EXPECT_EQ(
        only_finding(two_faults, {.waivers = {{FindingKind::Race, 2}, {FindingKind::UndefinedArithmetic, 1}}})
            .kind,
        FindingKind::UndefinedArithmetic);
    std::string commented = two_faults;
    commented.insert(commented.find("\n}"), " // waive(undefined-arithmetic)");
    EXPECT_EQ(only_finding(commented).kind, FindingKind::Race);
}

TEST(Reports, ATimeoutComesWithWhatWasFound) {
    const Program program =
        Program::parse("kernel k() { local n: [u64; 1]; for i in 0..n[0] {} } launch cubes(1) dim(1) {}");
    EXPECT_THAT([&] { gtest::findings_of({.timeout = std::chrono::milliseconds(300)}, program); },
                testing::ThrowsMessage<LaunchError>(
                    testing::AllOf(HasSubstr("timeout"), HasSubstr("read from `n[0]`"))));
}

TEST(Reports, ATraceSaysWhenAWhileEnds) {
    const Program program =
        Program::parse("kernel k() { let mut n = 1;\nwhile n > 0 {\nn -= 1; } }", "k.cube");
    EXPECT_THAT(Device({.check = true, .trace = UnitId{}}).launch(program.kernel(), 1, 1).trace,
                ElementsAre(testing::_, testing::EndsWith("leaving is false"), testing::_,
                            testing::EndsWith("leaving is true")));
}

TEST(Reports, ATraceFollowsOneUnit) {
    const Program program = Program::parse(R"(kernel k(x: [f32x2], out: mut [f32]) {
    let mut sum = 0.5;
    for i in 0..UNIT_POS {
        sum += x[i][1];
    }
    if sum > 3.0 { return; }
    out[ABSOLUTE_POS] = sum;
})",
                                           "k.cube");
    std::vector<f32> out(6);
    const LaunchReport report = Device({.check = true, .trace = UnitId{1, 1}})
                                    .launch(program.kernel(), 2, 3, std::vector<f32>{1, 2, 3, 4}, out);
    EXPECT_THAT(report.trace, ElementsAre("k.cube:2: let mut sum = 0.5;  => sum = 0.5",
                                          "k.cube:3: for i in 0..UNIT_POS {  => i = 0",
                                          "k.cube:4: sum += x[i][1];  => x[0] is (1.0, 2.0), sum = 2.5",
                                          "k.cube:6: if sum > 3.0 { return; }  => the condition is false",
                                          "k.cube:7: out[ABSOLUTE_POS] = sum;  => out[4] = 2.5"));
}

TEST(Reports, AWatchNamesTheLastWriter) {
    const Program program = Program::parse("kernel k(out: mut [u32x2]) {\nout[ABSOLUTE_POS] = u32x2(1, "
                                           "2);\nif UNIT_POS == 2 { out[ABSOLUTE_POS][0] = 3; }\n}");
    const auto writer = [&](u64 index) {
        std::vector<u32> out(100);
        return Device({.check = true, .watch = ElementId{"out", index}})
            .launch(program.kernel(), 4, 8, out)
            .last_writer;
    };
    EXPECT_EQ(writer(19).value().unit, (UnitId{1, 1}));
    EXPECT_EQ(writer(19).value().place.line, 2);
    EXPECT_EQ(writer(20).value().place.line, 3);
    EXPECT_FALSE(writer(64));
}

SweepReport swept(const std::string& body, Dim3 cubes, Dim3 dim, std::vector<u32>& out) {
    const std::array<Argument, 1> arguments{out};
    return sweep(Program::parse("kernel k(out: mut [u32]) {\n" + body + "}").kernel(), cubes, dim, arguments);
}

TEST(Sweep, APortableKernelDependsOnNothing) {
    std::vector<u32> out(64, 5);
    const SweepReport report = swept("out[ABSOLUTE_POS] += 1; atomic_add(out[63], 1);", 3, 21, out);
    EXPECT_THAT(report.summary(), HasSubstr("the same in 14 other runs"));
    EXPECT_TRUE(report.findings.empty());
    EXPECT_EQ(out[0], 6);
    EXPECT_EQ(out[63], 68);
}

TEST(Sweep, NamesThePlaneWidthsAndProfiles) {
    std::vector<u32> out(512);
    const SweepReport report =
        swept("out[UNIT_POS] = plane_sum(1) / 64; let v = plane_shuffle_xor(1, 8);", 1, 512, out);
    EXPECT_THAT(report.dependences, ElementsAre("differs at plane width 64", "differs under profile hip"));
    EXPECT_THAT(report.refusals, ElementsAre(HasSubstr("under profile webgpu")));
    ASSERT_EQ(report.findings.size(), 1);
    EXPECT_THAT(report.findings[0].message, HasSubstr("at plane width 8"));
}

TEST(Sweep, ShowsEachOrderThatIsNotPromised) {
    const auto depends_on_order = [](const std::string& body, Dim3 cubes, Dim3 dim) {
        std::vector<u32> out(200);
        return swept(body, cubes, dim, out).summary().contains("in another order");
    };
    EXPECT_TRUE(depends_on_order("out[1 + CUBE_POS] = atomic_add(out[0], 1);", 2, 1));
    EXPECT_TRUE(depends_on_order("out[1 + UNIT_POS] = atomic_add(out[0], 1);", 1, 2));
    EXPECT_TRUE(
        depends_on_order("if UNIT_POS % 32 == 0 { out[1 + UNIT_POS] = atomic_add(out[0], 1); }", 1, 64));
    EXPECT_TRUE(depends_on_order("for i in 0..len(out) / 100 { out[UNIT_POS] = i; sync_cube(); if UNIT_POS "
                                 "== 0 { out[100 + i] = out[40]; } }",
                                 1, 64));
    EXPECT_FALSE(
        depends_on_order("out[UNIT_POS] = 1; sync_cube(); out[100 + UNIT_POS] = out[63 - UNIT_POS];", 1, 64));
}

} // namespace
} // namespace cuberef::test
