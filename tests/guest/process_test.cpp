#include "guest/host.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

namespace cuberef::test {
namespace {

using namespace std::chrono_literals;

CUBEREF_ON_DEVICE(Process);

template <class ErrorType>
bool throws(const std::function<void()>& action) {
    try {
        action();
    } catch (const ErrorType&) {
        return true;
    }
    return false;
}

/// Whatever might tempt a library to print or to catch a signal.
bool survives_everything(Engine engine) {
    const Device device({.engine = engine, .threads = 3, .timeout = 50ms, .cache = false});
    const Kernel rude = parse(R"(kernel k(x: mut [i32]) {
        print("%d", x[0] / x[1]);
        x[4000000000] = i32::MIN / (x[1] - 1);
        while x[0] != 0 {}
    })");
    std::vector<i32> x(2);
    const bool ran = device.launch(rude, 1, 1, x).messages.size() == 1 &&
                     !Device({.check = true}).launch(rude, 1, 1, x).findings.empty();
    x[0] = 1;
    // Nobody asks for this one's error.
    Queue(device).launch(rude, 1, 1, x);
    return ran && throws<LaunchError>([&] { device.launch(rude, 1, 1, x); }) &&
           throws<InputError>([] { parse("kernel k( {"); }) &&
           works(Device({.engine = engine, .threads = 3}));
}

TEST_P(Process, HearsNothing) {
    expect_in_new_process([] { return survives_everything(GetParam()); });
}

TEST_P(Process, GetsNoSignalHandler) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer has handlers of its own";
#endif
    expect_in_new_process([] {
        const bool survived = survives_everything(GetParam());
        for (int signal = 1; signal < NSIG; ++signal)
            if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0 &&
                                           action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
                return false;
        return survived;
    });
}

std::ptrdiff_t threads_alive() {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

TEST_P(Process, GetsNoThreadBeforeTheFirstLaunch) {
    expect_in_new_process([] {
        const Device idle = device({.threads = 4, .timeout = 1h, .cache = false});
        const Kernel kernel = triple();
        const Buffer<u32> x = idle.zeros<u32>(4096);
        const Queue queue(idle);
        idle.prepare(kernel, 128, 32, std::array{Argument(x)});
        idle.listing(kernel, 32, Listing::Lowered);
        const bool stayed_alone =
            threads_alive() == 1 && works(device({.threads = 1})) && threads_alive() == 1;
        return stayed_alone && works(idle) && threads_alive() > 1;
    });
}

TEST(FewThreads, DoWhenTheSystemRefusesMore) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer needs the address space";
#endif
    expect_in_new_process([] {
        const Device many({.engine = Engine::Interp, .threads = 200});
        u64 pages = 0;
        std::ifstream("/proc/self/statm") >> pages;
        const rlim_t bytes = pages * getpagesize() + (48 << 20);
        const rlimit a_few_stacks{bytes, bytes};
        bool all_right = setrlimit(RLIMIT_AS, &a_few_stacks) == 0;
        const Kernel kernel = triple();
        for (int round = 0; round < 200; ++round)
            all_right &= works(many, kernel);
        return all_right;
    });
}

/// Executable memory that belongs to no file.
u64 bytes_of_generated_code() {
    std::ifstream maps("/proc/self/maps");
    u64 total = 0;
    for (std::string line; std::getline(maps, line);)
        if (line.contains("xp ") && line.find_first_of("/[") == std::string::npos)
            total +=
                std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
    return total;
}

TEST(CompiledCode, GoesWithTheLastCopyOfItsKernel) {
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    const Device device({.engine = Engine::Jit, .cache = false});
    const u64 at_first = bytes_of_generated_code();
    std::optional<Kernel> kept = triple();
    ASSERT_TRUE(works(device, *kept));
    const u64 with_one = bytes_of_generated_code();
    EXPECT_GT(with_one, at_first);

    Queue queue(device);
    std::array<u32, 1> x{};
    for (int i = 0; i < 20; ++i)
        queue.launch(triple(), 1, 1, x);
    queue.wait();
    EXPECT_EQ(bytes_of_generated_code(), with_one);
    EXPECT_TRUE(works(device, *kept));
    kept.reset();
    EXPECT_EQ(bytes_of_generated_code(), at_first);
}

bool holds_in_a_fork(const std::function<bool()>& holds) {
    const pid_t child = fork();
    if (child == 0) _exit(holds() ? 0 : 1);
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST_P(Process, MayForkAndGoOn) {
    std::optional<Device> used = device({.threads = 4, .timeout = 1h});
    const Kernel kernel = triple();
    for (int round = 0; round < 5; ++round) {
        ASSERT_TRUE(works(*used, kernel));
        EXPECT_TRUE(holds_in_a_fork([&] {
            std::array<u32, 1> x{2};
            Queue(*used).launch(kernel, 1, 1, x);
            const bool as_before = x[0] == 6 && works(*used, kernel) && works(*used);
            used.reset();
            return as_before && works(device({.threads = 4}));
        }));
    }
}

TEST_P(Process, IsToldWhatAForkLeftBehind) {
    std::optional<Queue> queue(device());
    const Kernel endless = parse("kernel k(x: mut [u32]) { while x[0] == 0 { x[1] += 1; } }");
    const Buffer<u32> x = device().zeros<u32>(2);
    const QueuedLaunch launch = queue->launch(endless, 1, 1, x);
    EXPECT_TRUE(holds_in_a_fork([&] {
        const bool is_told = throws<LaunchError>([&] { launch.wait(); }) &&
                             throws<LaunchError>([&] { x.data(); }) &&
                             throws<LaunchError>([&] { queue->launch(endless, 1, 1, x); });
        queue.reset();
        return is_told;
    }));
    launch.cancel();
}

} // namespace
} // namespace cuberef::test
