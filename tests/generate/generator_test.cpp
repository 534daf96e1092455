#include "generate/coverage.hpp"
#include "generate/samples.hpp"
#include "ir/verify.hpp"

#include <gmock/gmock.h>

#include <random>

namespace cuberef::test {
namespace {

using namespace generate;
using testing::Contains;
using testing::IsEmpty;

TEST(Generator, CoversEveryTypeAndEveryOpButThoseOfTensorMaps) {
    Coverage coverage;
    for (u64 i = 0; i < 12000; ++i)
        coverage.add(seeded(i).kernel);
    const Coverage::Summary summary = coverage.summary({});
    EXPECT_THAT(summary.uncovered_ops, testing::Each(testing::StartsWith("Tma")));
    EXPECT_THAT(summary.uncovered_types, IsEmpty());
    EXPECT_GT(summary.pairs, summary.possible_pairs * 9 / 10);
}

TEST(Generator, ReportsWhatItDidNotCover) {
    Coverage coverage;
    coverage.add(Program::parse("kernel k(x: mut [i8]) { x[0] = x[1] / 3; }").kernel().ir());
    const Coverage::Summary summary = coverage.summary({});
    EXPECT_EQ(summary.ops, 3);
    EXPECT_EQ(summary.types, 1);
    EXPECT_EQ(summary.pairs, 1);
    EXPECT_THAT(summary.uncovered_ops, Contains("Rem"));
    EXPECT_THAT(summary.uncovered_types, Contains("f16"));
    EXPECT_THAT(summary.uncovered_pairs, Contains("Div u8"));
}

TEST(Generator, AnyBytesGiveAKernelThatEnds) {
    std::mt19937 random(1);
    for (unsigned i = 0; i < 400; ++i) {
        // Bytes that repeat make the same decision again and again, which tries each limit.
        const std::size_t period = i < 256 ? 1 : i % 2 == 0 ? 2 + i % 5 : 5000;
        std::vector<u8> bytes(i == 256 ? 0 : 5000, static_cast<u8>(i));
        for (std::size_t at = 0; period > 1 && at < bytes.size(); ++at)
            bytes[at] = at < period ? static_cast<u8>(random()) : bytes[at - period];
        const Sample sample = generate::generate(Choices::from_bytes(bytes));
        EXPECT_NO_THROW(results_of(sample, {.engine = Engine::Interp, .timeout = std::chrono::seconds(60)}))
            << to_text(sample);
    }
}

TEST(Generator, TextGivesTheSameInputsAndResults) {
    for (u64 i = 0; i < 300; ++i) {
        const Sample sample = seeded(i);
        const Program program = Program::parse(to_text(sample));
        const Sample parsed{program.kernel().ir(),
                            {program.cubes().value_or(0), program.dim().value_or(0), sample.geometry.plane},
                            program.make_inputs()};
        ASSERT_TRUE(bytes_of(parsed.inputs) == bytes_of(sample.inputs)) << to_text(sample);
        ASSERT_TRUE(results_of(parsed) == results_of(sample)) << to_text(sample);
    }
}

TEST(Generator, KeepsToEachProfile) {
    for (const char* name : {"cuda", "h100", "hip", "metal", "webgpu"}) {
        const Scope scope(name);
        for (u64 i = 0; i < 1500; ++i) {
            const Sample sample = seeded(i, scope);
            ASSERT_EQ(sample.geometry.plane, scope.profile.plane);
            ASSERT_NO_THROW({
                ir::verify(sample.kernel);
                runtime::check_features(scope.features, name, sample.kernel);
                runtime::check_limits(scope.profile, sample.kernel, sample.geometry.cubes,
                                      sample.geometry.dim);
            }) << name
               << " " << i;
        }
    }
}

TEST(Generator, LeavesOutMissingOps) {
    Scope scope;
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        if (const auto code = static_cast<ir::Opcode>(i); ir::is_plane_op(code) || ir::is_atomic(code))
            scope.remove(code);
    for (u64 i = 0; i < 2000; ++i)
        ASSERT_FALSE(ir::contains(seeded(i, scope).kernel.body, [&](const ir::Op& op) {
            return !scope.has(op.code);
        })) << i;
}

TEST(Generator, ASeedGivesOneKernel) {
    EXPECT_EQ(to_text(seeded(7)), to_text(seeded(7)));
    EXPECT_NE(to_text(seeded(7)), to_text(seeded(8)));
}

} // namespace
} // namespace cuberef::test
