#include "runtime/on_device.hpp"

#include <cuberef/layout/host_tensor.hpp>
#include <cuberef/queue.hpp>

#include <thread>

namespace cuberef::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

CUBEREF_ON_DEVICE(Queued);

Kernel step() {
    return parse(
        "kernel step(n: u32, x: [u32], y: mut [u32]) { y[ABSOLUTE_POS] = 3 * x[ABSOLUTE_POS] + n; }");
}

/// Its loop is on line 3. It counts the cubes that have started, so that a test need not guess.
class Endless {
public:
    template <class Out>
    QueuedLaunch start(Queue& queue, Out& out, u32 cubes = 1) {
        const QueuedLaunch launch = queue.launch(kernel_, cubes, 1, started_, out);
        while (std::atomic_ref(started_[0]) == 0)
            std::this_thread::yield();
        return launch;
    }

private:
    std::array<u32, 1> started_{};
    Kernel kernel_ = parse(R"(kernel endless(started: mut [u32], out: mut [u32]) {
        atomic_add(started[0], 1);
        while out[0] != 12345 { out[CUBE_POS + 1] += 1; }
    })");
};

auto is_cancelled_loop() {
    return ThrowsMessage<LaunchError>(AllOf(HasSubstr(":3:"), HasSubstr("was cancelled in this loop")));
}

TEST_P(Queued, RunInOrderAcrossQueuesAndReadingWaits) {
    const Device shared = device({.threads = 2});
    const Kernel kernel = step();
    const std::array buffers{shared.zeros<u32>(640), shared.zeros<u32>(640)};
    std::array queues{Queue(shared), Queue(shared), Queue(shared)};
    u32 expected = 0;
    for (u32 n = 0; n < 300; ++n) {
        queues[n % 3].launch(kernel, 10, 64, n, buffers[n % 2], buffers[1 - n % 2]);
        expected = 3 * expected + n;
    }
    EXPECT_THAT(buffers[0], Each(expected));
}

TEST_P(Queued, KeepWhatTheyNeed) {
    const Device shared = device();
    std::vector<u32> out(3);
    Queue queue(shared);
    Endless endless;
    std::vector<u32> spun(2);
    const QueuedLaunch blocker = endless.start(queue, spun);
    const QueuedLaunch launch =
        queue.launch(parse("kernel k(n: u32, t: Tensor<u32>, out: mut [u32]) { out[0] = n; out[1] = shape(t, "
                           "1); out[2] = t[5]; }"),
                     1, 1, 7U, HostTensor(shared.upload(std::vector<u32>(6, 8)), {2, 3}), out);
    EXPECT_FALSE(launch.wait_for(1ms));
    blocker.cancel();
    EXPECT_TRUE(launch.wait_for(1h));
    EXPECT_GT(launch.wait().compile_time.count(), 0);
    EXPECT_THAT(out, ElementsAre(7, 3, 8));
}

TEST_P(Queued, WrongArgumentsAreRefusedAtOnce) {
    Queue queue(device());
    EXPECT_THAT([&] { queue.launch(step(), 1, 1, 1U); }, fails_with<InputError>("takes 3 arguments"));
    EXPECT_NO_THROW(queue.wait());
}

TEST_P(Queued, AFailureReachesWhoeverReadsItsOutput) {
    const Device strict = device({.bounds = Bounds::Strict});
    const Kernel kernel = step();
    const Buffer<u32> in = strict.zeros<u32>(4), bad = strict.zeros<u32>(4), later = strict.zeros<u32>(4),
                      apart = strict.zeros<u32>(4);
    Queue queue(strict), other(strict);
    const QueuedLaunch failing = queue.launch(kernel, 1, 5, 1U, in, bad);
    const QueuedLaunch dependent = other.launch(kernel, 1, 4, 1U, bad, later);
    queue.launch(kernel, 1, 4, 5U, in, apart);

    const auto tells_why = fails_with<LaunchError>("reads `x` at 4");
    EXPECT_THAT([&] { return later[0]; }, tells_why);
    EXPECT_THAT([&] { return bad[0]; }, tells_why);
    EXPECT_THAT([&] { failing.wait(); }, tells_why);
    EXPECT_THAT([&] { dependent.wait(); }, AllOf(tells_why, fails_with<LaunchError>("did not run")));
    EXPECT_THAT([&] { strict.launch(kernel, 1, 4, 1U, bad, apart); }, tells_why);
    EXPECT_THAT([&] { cubes_from(bad); }, tells_why);
    EXPECT_THAT(in, Each(0));
    EXPECT_THAT(apart, Each(5));

    later.raw().forget_failure();
    EXPECT_THAT(later, Each(0));
    queue.launch(kernel, 1, 4, 2U, apart, later);
    EXPECT_THAT(later, Each(17));
}

TEST_P(Queued, AFailureInTheHostsMemoryLastsUntilTheHostKnows) {
    const Kernel kernel = step();
    std::vector<u32> spun(8), out(4), apart(4);
    Queue queue(device());
    Endless endless;
    const QueuedLaunch failing = endless.start(queue, spun);
    const QueuedLaunch dependent = queue.launch(kernel, 1, 4, 1U, std::span(spun).last(4), out);
    const QueuedLaunch independent = queue.launch(kernel, 1, 4, 1U, apart, apart);
    failing.cancel();
    EXPECT_THAT([&] { queue.wait(); }, is_cancelled_loop());
    EXPECT_NO_THROW(queue.wait());
    EXPECT_THAT([&] { dependent.wait(); }, fails_with<LaunchError>("argument `x` is the output"));
    EXPECT_NO_THROW(independent.wait());
    EXPECT_THAT(out, Each(0));
    queue.launch(kernel, 1, 4, 6U, std::span(spun).last(4), out).wait();
    EXPECT_THAT(out, Each(6));
}

TEST_P(Queued, OneThatIsCancelledInTimeNeverRuns) {
    std::vector<u32> spun(2), out(1);
    Queue queue(device());
    Endless endless;
    const QueuedLaunch running = endless.start(queue, spun);
    const QueuedLaunch waiting = queue.launch(step(), 1, 1, 1U, out, out);
    const QueuedLaunch last = queue.launch(step(), 1, 1, 1U, out, out);
    waiting.cancel();
    EXPECT_THAT([&] { waiting.wait(); }, fails_with<LaunchError>("cancelled before it started"));
    EXPECT_FALSE(running.wait_for(0s));
    queue.cancel();
    EXPECT_THAT([&] { running.wait(); }, is_cancelled_loop());
    EXPECT_THAT([&] { last.wait(); }, fails_with<LaunchError>("cancelled before it started"));
    EXPECT_NO_THROW(queue.wait());
    EXPECT_THAT(out, Each(0));
}

TEST_P(Queued, AnEndlessLaunchHoldsUpNoOtherOnItsDevice) {
    const Device shared = device({.threads = 2});
    std::vector<u32> first(65), second(65), out(64 * 100);
    Queue a(shared), b(shared);
    std::array<Endless, 2> endless;
    const QueuedLaunch hog = endless[0].start(a, first, 64);
    const QueuedLaunch late = endless[1].start(b, second, 64);
    late.cancel();
    EXPECT_THAT([&] { late.wait(); }, is_cancelled_loop());
    shared.launch(step(), 100, 64, 4U, out, out);
    EXPECT_THAT(out, Each(4));
    hog.cancel();
    EXPECT_THAT([&] { hog.wait(); }, is_cancelled_loop());
}

TEST_P(Queued, ManyThreadsShareOneWhoseEndWaits) {
    const Kernel kernel = parse("kernel k(count: mut [u32]) { count[0] += 1; }");
    std::vector<u32> count(1);
    {
        Queue queue(device());
        std::array<std::jthread, 4> threads;
        for (std::jthread& thread : threads)
            thread = std::jthread([&] {
                for (int i = 0; i < 200; ++i)
                    queue.launch(kernel, 1, 1, count);
            });
    }
    EXPECT_EQ(count[0], 800);
}

TEST_P(Queued, APlainLaunchTakesAStopToken) {
    std::vector<u32> out(1);
    const std::array<Argument, 3> arguments{1U, out, out};
    std::stop_source source;
    device().launch(step(), 1, 1, arguments, source.get_token());
    source.request_stop();
    EXPECT_THAT([&] { device().launch(step(), 1, 1, arguments, source.get_token()); },
                fails_with<LaunchError>("was cancelled"));
    EXPECT_EQ(out[0], 1);
}

} // namespace
} // namespace cuberef::test
