#include "fakes.hpp"

#include <cuberef/gtest/diff.hpp>

#include <gtest/gtest-spi.h>

#include <bit>

namespace cuberef::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Moves one f32 of the last buffer by so many steps.
std::function<void(const Job&)> nudge(std::size_t index, i32 ulps) {
    return [=](const Job& job) {
        f32& element = Buffer<f32>(job.inputs.back())[index];
        element = std::bit_cast<f32>(std::bit_cast<i32>(element) + ulps);
    };
}

u64 allowed_by(const DiffReport& report, Freedom freedom) {
    return report.buffers.back().allowed[static_cast<std::size_t>(freedom)];
}

TEST(Verdicts, NameTheFirstWrongElementAndWhoWroteIt) {
    const DiffReport report = diff_tampered(scale, nudge(3, 2));
    EXPECT_EQ(report.verdict, Verdict::BackendFault);
    EXPECT_THAT(report.text(), AllOf(HasSubstr("the backend is at fault: 1 element differs"),
                                     HasSubstr("out[3] is -8.000002, not -8.0: 2 ULPs apart"),
                                     HasSubstr("test.cube:2:5: unit 1 of cube 1 wrote it")));
}

TEST(Verdicts, AToleranceCoversOnlyOutputs) {
    EXPECT_EQ(diff_tampered(scale, nudge(3, 2), {{.ulps = 2}}).verdict, Verdict::Match);
    EXPECT_EQ(diff_tampered(scale, nudge(3, 3), {{.ulps = 2}}).verdict, Verdict::BackendFault);
    const DiffReport report =
        diff_tampered(scale, [](const Job& job) { Buffer<f32>(job.inputs[1])[0] = 1.5; }, {{.absolute = 1}});
    EXPECT_THAT(report.text(), HasSubstr("x[0] is 1.5, not 1.0"));
    EXPECT_THAT(report.text(), HasSubstr("on the reference, nothing writes it"));
}

TEST(Verdicts, AFindingBlamesTheKernelUnlessItIsDefined) {
    const char* const stray = "kernel k(out: mut [f32]) { out[0] = out[1]; } "
                              "launch cubes(1) dim(1) { out = [1]; }";
    EXPECT_EQ(diff_tampered(stray, nudge(0, 0)).verdict, Verdict::Match);
    EXPECT_EQ(diff_tampered(stray, nudge(0, 1)).verdict, Verdict::KernelFault);
    EXPECT_EQ(diff_tampered(stray, nudge(0, 1), {.defined = {FindingKind::OutOfBounds}}).verdict,
              Verdict::BackendFault);
}

TEST(Verdicts, VendorMathExcusesOnlyWhatAFunctionFeeds) {
    const char* const text = R"(kernel k(x: [f32], out: mut [f32]) { out[0] = exp(x[0]); out[1] = x[0] * 3; }
launch cubes(1) dim(1) { x = [0.7]; out = zeros(2); })";
    const DiffReport near = diff_tampered(text, nudge(0, 3));
    EXPECT_EQ(near.verdict, Verdict::Allowed);
    EXPECT_EQ(allowed_by(near, Freedom::VendorMath), 1);
    EXPECT_EQ(diff_tampered(text, nudge(0, 1000)).verdict, Verdict::BackendFault);
    EXPECT_EQ(diff_tampered(text, nudge(1, 1)).verdict, Verdict::BackendFault);
    EXPECT_EQ(diff_tampered(text, nudge(0, 3), {.strict = true}).verdict, Verdict::BackendFault);
}

TEST(Verdicts, AtomicsMayAddInAnotherOrderButLoseNothing) {
    const char* const text = R"(kernel k(x: [f32], sum: mut [f32]) { atomic_add(sum[0], x[ABSOLUTE_POS]); }
launch cubes(8) dim(64) { x = uniform(512, 1, 2); sum = zeros(1); })";
    const auto backwards_to = [](std::size_t first) {
        return [first](const Job& job) {
            const Buffer<f32> x(job.inputs[0]), sum(job.inputs[1]);
            sum[0] = 0;
            for (std::size_t i = x.size(); i > first; --i)
                sum[0] += x[i - 1];
        };
    };
    const DiffReport report = diff_tampered(text, backwards_to(0));
    EXPECT_EQ(report.verdict, Verdict::Allowed);
    EXPECT_EQ(allowed_by(report, Freedom::AtomicOrder), 1);
    EXPECT_EQ(diff_tampered(text, backwards_to(1)).verdict, Verdict::BackendFault);
}

TEST(Verdicts, AMatrixProductMayRoundAnotherWay) {
    const char* const text = R"(kernel k(x: [f16], out: mut [f32]) {
    matrix a: A<f16, 16, 16, 16>;
    matrix b: B<f16, 16, 16, 16>;
    matrix c: Accumulator<f32, 16, 16, 16>;
    cmma_load(a, x[0], 16, row_major);
    cmma_load(b, x[0], 16, col_major);
    cmma_fill(c, 0);
    cmma_execute(a, b, c, c);
    cmma_store(c, out[0], 16, row_major);
}
launch cubes(1) dim(32) { x = uniform(256, 1, 2); out = zeros(256); })";
    EXPECT_EQ(allowed_by(diff_tampered(text, nudge(17, -4)), Freedom::MatrixAccumulation), 1);
    EXPECT_EQ(diff_tampered(text, nudge(17, 5000)).verdict, Verdict::BackendFault);
}

TEST(Verdicts, AComputedNanMayHaveOtherBitsButAMovedOneMayNot) {
    const char* const text = R"(kernel k(x: [f32], out: mut [f32]) { out[0] = x[0] + 1; out[1] = x[0]; }
launch cubes(1) dim(1) { x = [f32::from_bits(0x7FC00123)]; out = zeros(2); })";
    EXPECT_EQ(allowed_by(diff_tampered(text, nudge(0, -1)), Freedom::NanBits), 1);
    EXPECT_EQ(diff_tampered(text, nudge(1, -1)).verdict, Verdict::BackendFault);
}

TEST(Page, MapsWhereTheErrorsLieAndKeepsTextAsText) {
    const char* const text = R"(kernel k(out: mut [f32]) { out[ABSOLUTE_POS] = 1; }
launch cubes(2, 1) dim(4, 4) { out = zeros(32); })";
    DiffReport report = diff_tampered(text, [](const Job& job) {
        for (const std::size_t index : {10, 11, 12, 31})
            nudge(index, 1)(job);
    });
    report.backend = "exec:<script>";
    EXPECT_THAT(report.html(), AllOf(HasSubstr("4 rows of 8 columns"), HasSubstr("M2 1H5v1H2zM7 3H8v1H7z"),
                                     HasSubstr("out[10] (row 1, column 2)"), Not(HasSubstr("<script>"))));
}

TEST(Assertion, PassesOrShowsTheReport) {
    const Program program = Program::parse(scale, "test.cube");
    FakeBackend right(launch_correctly), wrong([](const Job& job) {
        launch_correctly(job);
        nudge(1, 1)(job);
    });
    std::vector<f32> x{1, 2}, out(2);
    EXPECT_MATCHES_REFERENCE(right, program);
    EXPECT_MATCHES_REFERENCE(right, program.kernel(), 1, 2, 3.F, x, out);
    EXPECT_MATCHES_REFERENCE(wrong, DiffOptions{{.ulps = 1}}, program);
    EXPECT_NONFATAL_FAILURE(EXPECT_MATCHES_REFERENCE(wrong, program), "unit 1 of cube 0 wrote it");
    EXPECT_THAT(out, testing::Each(0));

    FakeBackend lacking([](const Job&) { throw Unsupported("no floats"); });
    EXPECT_NONFATAL_FAILURE(EXPECT_MATCHES_REFERENCE(lacking, program), "no floats");
}

} // namespace
} // namespace cuberef::test
