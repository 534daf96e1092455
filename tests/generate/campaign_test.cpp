#include "diff/fakes.hpp"
#include "generate/inspect.hpp"
#include "generate/samples.hpp"
#include "generate/shrink.hpp"
#include "planted_faults.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using namespace generate;
using testing::IsEmpty;

const bench::PlantedFault& fault_named(std::string_view name) {
    return *std::ranges::find(bench::planted_faults(), name, &bench::PlantedFault::name);
}

Tally campaign(std::string_view fault, unsigned threads, Shard shard = {}) {
    Backends backends([&](Setting) { return faulty_backend(fault_named(fault)); }, {0}, threads);
    Tally tally;
    run_campaign(tally, backends, {{.scope = backends.scope(), .shrinks = false}, 200, shard},
                 [] { return true; });
    return tally;
}

std::vector<u64> failed_cases(const Tally& tally) {
    std::vector<u64> numbers;
    std::ranges::transform(tally.groups, std::back_inserter(numbers),
                           [](const Group& group) { return group.reproducer.number; });
    return numbers;
}

TEST(Campaign, NeitherThreadsNorShardsChangeWhatIsFound) {
    const std::string_view fault = "stray read gives the last element";
    const std::vector<u64> whole = failed_cases(campaign(fault, 1));
    ASSERT_GT(whole.size(), 5);
    EXPECT_EQ(failed_cases(campaign(fault, 3)), whole);
    for (const u64 first : {0, 1}) {
        std::vector<u64> joined;
        for (u64 index = first; index < first + 3; ++index)
            std::ranges::copy(failed_cases(campaign(fault, 1, {index, 3})), std::back_inserter(joined));
        std::ranges::sort(joined);
        EXPECT_EQ(joined, whole);
    }
}

TEST(Campaign, APlantedFaultEndsAsAShortCleanFileThatShowsIt) {
    for (const char* name : {"signed >> is logical", "sync_cube is dropped", "for ignores its step"}) {
        const Tally tally = hunt(fault_named(name), 1, 1, [] { return true; });
        const std::string& text = tally.groups.at(0).reproducer.text;
        const Job job = Job::from(Program::parse(text));
        EXPECT_LE(std::ranges::count(text, '\n'), 15) << text;
        EXPECT_THAT(job.copy().launch_on(Device({.check = true})).findings, IsEmpty()) << text;
        EXPECT_EQ(diff(job, *faulty_backend(fault_named(name))).verdict, Verdict::BackendFault) << text;
    }
}

TEST(Campaign, EachFaultCanBePlantedInAnyKernel) {
    for (u64 i = 0; i < 200; ++i) {
        const Sample sample = seeded(i);
        for (const bench::PlantedFault& fault : bench::planted_faults()) {
            ir::Kernel kernel = sample.kernel;
            EXPECT_NO_THROW(fault.plant(kernel)) << fault.name;
        }
    }
}

TEST(Campaign, AFailureThatDoesNotRepeatIsNotShrunk) {
    std::atomic<unsigned> launches = 0;
    const auto fail_once = [&](const Job& job) {
        if (launches++ == 0) throw BackendError(Failure::Hang, "starved");
        launch_correctly(job);
    };
    Backends backends([&](Setting) { return std::make_unique<FakeBackend>(fail_once); }, {0}, 1);
    Tally tally;
    CampaignOptions options{.cases = 1};
    options.each.scope.planes = {32};
    run_campaign(tally, backends, options, [] { return true; });
    EXPECT_EQ(tally.groups.at(0).reproducer.signature, "hang that did not repeat");
    EXPECT_EQ(launches, 9);
}

TEST(Campaign, AFindingStaysWhereTheFaultNeedsIt) {
    const Tally tally = hunt(fault_named("zero divisor gives 0"), 1, 1, [] { return true; });
    EXPECT_THAT(tally.groups.at(0).reproducer.findings, testing::ElementsAre("undefined-arithmetic"));
}

TEST(Campaign, LeavesOutKernelsWithAFindingThatTheBackendLeavesOpen) {
    Backends backends(
        [](Setting) { return faulty_backend(fault_named("stray read gives the last element")); }, {0}, 1);
    CampaignOptions options{{.scope = backends.scope()}, 100};
    options.each.scope.remove("out-of-bounds");
    Tally tally;
    run_campaign(tally, backends, options, [] { return true; });
    EXPECT_EQ(tally.compared, 100);
    EXPECT_EQ(tally.mismatches, 0);
}

TEST(Generator, KernelsHaveOnlyFindingsWithDefinedResults) {
    for (u64 i = 0; i < 500; ++i) {
        FindingKinds found = inspect(seeded(i), "default").value_or(FindingKinds().set());
        for (const FindingKind kind : defined_findings)
            found.reset(static_cast<std::size_t>(kind));
        ASSERT_TRUE(found.none()) << found << "\n" << to_text(seeded(i));
    }
}

TEST(Shrinker, AFailureOfAnyKernelLeavesAnEmptyOne) {
    for (u64 i = 0; i < 20; ++i) {
        const Sample small = shrink(seeded(i), [](const Sample&) { return Trial::Fails; });
        EXPECT_EQ(ir::count_ops(small.kernel.body), 0) << to_text(small);
        EXPECT_EQ(small.geometry.units(), 1);
    }
}

} // namespace
} // namespace cuberef::test
