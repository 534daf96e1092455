#include "fakes.hpp"

#include "support/failure.hpp"

#include <unistd.h>

#include <csignal>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

enum Mood { behave, crash, hang, leave, complain, decline };

Job job_in(Mood mood) {
    Job job = job_of(scale);
    Buffer<f32>(job.inputs[0])[0] = static_cast<f32>(mood);
    return job;
}

std::unique_ptr<Backend> moody() {
    return std::make_unique<FakeBackend>(
        [](const Job& job) {
            switch (static_cast<Mood>(Buffer<f32>(job.inputs[0])[0])) {
            case behave: launch_correctly(job); break;
            case crash: std::raise(SIGKILL); break;
            case hang: pause(); break;
            case leave: _exit(5);
            case complain: throw std::runtime_error("no such instruction");
            case decline: throw Unsupported("no floats");
            }
        },
        BackendTraits{"cuda", 16, Bounds::Clamp, {Freedom::NanBits}});
}

TEST(Isolated, HasTheNameAndTraitsOfItsBackend) {
    const auto backend = isolated(moody);
    EXPECT_EQ(backend->name(), "fake");
    EXPECT_EQ(backend->traits().profile, "cuda");
    EXPECT_EQ(backend->traits().plane, 16);
    EXPECT_EQ(backend->traits().bounds, Bounds::Clamp);
    EXPECT_THAT(backend->traits().freedoms, testing::ElementsAre(Freedom::NanBits));
}

TEST(Isolated, GoesOnAfterEachKindOfFailure) {
    const auto backend = isolated(moody);
    for (const auto& [mood, failure, message] : {std::tuple{crash, Failure::Crash, "killed by signal 9"},
                                                 {leave, Failure::Crash, "exited with status 5"},
                                                 {complain, Failure::Error, "no such instruction"}}) {
        const DiffReport report = diff(job_in(mood), *backend);
        EXPECT_EQ(report.verdict, Verdict::BackendFault);
        EXPECT_EQ(report.failure, failure);
        EXPECT_THAT(report.text(), HasSubstr(message));
        EXPECT_EQ(diff(job_in(behave), *backend).verdict, Verdict::Match);
    }
    const DiffReport declined = diff(job_in(decline), *backend);
    EXPECT_EQ(declined.verdict, Verdict::Unsupported);
    EXPECT_EQ(declined.message, "no floats");
}

TEST(Isolated, StopsAWorkerThatHangs) {
    const auto backend = isolated(moody, std::chrono::milliseconds(50));
    EXPECT_EQ(diff(job_in(hang), *backend).failure, Failure::Hang);
    EXPECT_EQ(diff(job_in(hang), *backend).failure, Failure::Hang);
}

TEST(Isolated, WaitsNoLongerThanTheJobAsks) {
    Job job = job_in(hang);
    job.patience = std::chrono::milliseconds(50);
    EXPECT_THAT(diff(job, *isolated(moody)).message, HasSubstr("no results in 0.05 s"));
    EXPECT_THAT(diff(job, *command_backend("sleep 100; true")).message, HasSubstr("no results in 0.05 s"));
}

TEST(Isolated, CarriesLargeAndSharedBuffersBothWays) {
    const auto backend = open_backend("interp");
    std::vector<f32> data(1 << 18, 2);
    const Job job =
        Job::from(Program::parse(scale).kernel(), 1024, 256, std::vector<Argument>{3.F, data, data});
    backend->launch(job);
    EXPECT_EQ(values_of<f32>(job.inputs[1]), std::vector<f32>(1 << 18, 6));
}

TEST(Isolated, PassesOnWhyABackendCannotBeMade) {
    EXPECT_THAT(failure_of([] { open_backend("interp", {.plane = 3}); }), HasSubstr("plane width"));
    EXPECT_THAT(failure_of([] { open_backend("vulkan"); }), HasSubstr("no backend \"vulkan\""));
    const auto absent = []() -> std::unique_ptr<Backend> { throw LaunchError("no device"); };
    EXPECT_EQ(failure_of<LaunchError>([&] { isolated(absent); }), "no device");
}

TEST(Isolated, TheJitMatchesAndTakesNoFreedom) {
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    const auto backend = open_backend("jit");
    EXPECT_THAT(backend->traits().freedoms, testing::IsEmpty());
    EXPECT_EQ(diff(job_of(scale), *backend).text(),
              "scale on jit: matches the reference\nout: [f32; 4]: identical\n");
}

} // namespace
} // namespace cuberef::test
