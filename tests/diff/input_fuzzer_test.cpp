#include "fakes.hpp"

#include "support/failure.hpp"

#include <cuberef/fuzzing.hpp>

#include <random>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

InputFuzzer lookup() {
    return InputFuzzer(Program::parse(R"(kernel lookup(at: u32, table: [f32], out: mut [f32]) {
    out[0] = table[at];
}
launch cubes(1) dim(1) { at = 1; table = [1, 2, 3, 4]; out = zeros(1); })"));
}

std::vector<InputFuzzer::Outcome> outcomes_of(const InputFuzzer& fuzzer) {
    std::mt19937 random(1);
    std::vector<InputFuzzer::Outcome> outcomes(200);
    std::vector<u8> input = fuzzer.first_input();
    for (InputFuzzer::Outcome& outcome : outcomes) {
        std::ranges::generate(input, [&] { return static_cast<u8>(random()); });
        outcome = fuzzer.run(input);
    }
    return outcomes;
}

auto failures_of(const InputFuzzer& fuzzer) {
    return std::ranges::count_if(outcomes_of(fuzzer), [](const auto& each) { return !each.failure.empty(); });
}

TEST(InputFuzzer, AFindingIsAFailureWithAFileThatShowsIt) {
    EXPECT_EQ(lookup().run({}).failure, "");
    const InputFuzzer::Outcome outcome = lookup().run(std::vector<u8>{4});
    EXPECT_THAT(outcome.failure, HasSubstr("table[4]"));
    EXPECT_EQ(job_of(outcome.reproducer).launch_on(Device({.check = true})).findings.size(), 1);
}

TEST(InputFuzzer, PreconditionsKeepInputsAway) {
    EXPECT_EQ(failures_of(lookup()), 200);
    EXPECT_EQ(failures_of(lookup().keep("at")), 0);
    EXPECT_EQ(failures_of(lookup().range("at", 0, 4)), 0);
    EXPECT_GT(failures_of(lookup().range("at", 0, 5)), 0);
    EXPECT_GT(failures_of(lookup().range("at", 0, 4).shorten("table", 3)), 0);
    EXPECT_EQ(failures_of(lookup().range("at", 0, 3).shorten("table", 3)), 0);
    EXPECT_EQ(failures_of(lookup().prepare([](const FuzzArguments& in) { in.scalar<u32>("at") %= 4; })), 0);
    const InputFuzzer guarded =
        lookup().assume([](const FuzzArguments& in) { return in.scalar<u32>("at") < 4; });
    EXPECT_TRUE(guarded.run(std::vector<u8>{4}).skipped);
    EXPECT_FALSE(guarded.run(std::vector<u8>{3}).skipped);
}

TEST(InputFuzzer, AnExpectationSeesTheResults) {
    const auto is_small = [](const FuzzArguments& after) {
        return std::abs(after.buffer<f32>("out")[0]) <= 2;
    };
    EXPECT_GT(failures_of(lookup().keep("at").expect(is_small)), 0);
    EXPECT_EQ(failures_of(lookup().keep("at").range("table", -2, 2).expect(is_small)), 0);
}

TEST(InputFuzzer, ALoopThatNeverEndsIsAFailure) {
    InputFuzzer fuzzer(Program::parse(R"(kernel k(start: u32) {
    let mut n = start;
    while n != 0 { n -= 2; }
}
launch cubes(1) dim(1) { start = 8; })",
                                      "k.cube"));
    fuzzer.limit_iterations(1000);
    EXPECT_EQ(fuzzer.run(std::vector<u8>{200}).failure, "");
    EXPECT_THAT(fuzzer.run(std::vector<u8>{201}).failure, HasSubstr("k.cube:3:5"));
}

TEST(InputFuzzer, ComingNearerToABranchIsNewCoverage) {
    const InputFuzzer fuzzer(Program::parse("kernel k(key: u32, out: mut [u32]) { if key == 0xFF { out[0] = "
                                            "1; } } launch cubes(1) dim(1) { key = 0; out = [0]; }"));
    const auto reached_by = [&](u8 key) {
        InputFuzzer::Counters counters{};
        fuzzer.run(std::vector{key}, &counters);
        return counters;
    };
    EXPECT_TRUE(reached_by(0x01) == reached_by(0x10));
    EXPECT_TRUE(reached_by(0x01) != reached_by(0x11));
    EXPECT_TRUE(reached_by(0xFE) != reached_by(0xFF));
}

TEST(InputFuzzer, RefusesWhatAParameterCannotHave) {
    EXPECT_THAT(failure_of([] { lookup().keep("index"); }), HasSubstr("index"));
    EXPECT_THAT(failure_of([] { lookup().range("at", -3, 0); }), HasSubstr("has no u32 from -3 up to 0"));
    EXPECT_THAT(failure_of([] { lookup().shorten("at"); }), HasSubstr("is not a plain buffer"));
}

} // namespace
} // namespace cuberef::test
