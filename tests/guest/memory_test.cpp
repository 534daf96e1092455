#include "guest/host.hpp"

#include <thread>

namespace {

/// Says which of the whole program's allocations fail. It must make none itself.
std::atomic<bool (*)(std::size_t)> refuses{nullptr};

void* allocate(std::size_t bytes, std::size_t alignment) {
    if (const auto asked = refuses.load(); asked != nullptr && asked(bytes)) throw std::bad_alloc();
    void* memory = nullptr;
    if (posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)), bytes) != 0)
        throw std::bad_alloc();
    return memory;
}

} // namespace

// The sanitizer has its own, and the other forms call these.
#ifndef __SANITIZE_ADDRESS__
void* operator new(std::size_t bytes) {
    return allocate(bytes, 1);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::align_val_t) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
    std::free(memory);
}
#endif

namespace cuberef::test {
namespace {

class Memory : public OnDevice {
protected:
    void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
        GTEST_SKIP() << "the sanitizer does the allocating";
#endif
        OnDevice::SetUp();
    }

    /// The message of the `LaunchError` that `action` throws while allocations fail, or nothing.
    static std::string failure_while(bool (*refusing)(std::size_t), const std::function<void()>& action) {
        refuses = refusing;
        try {
            action();
        } catch (const LaunchError& error) {
            refuses = nullptr;
            return error.what();
        }
        refuses = nullptr;
        return "";
    }
};

CUBEREF_ON_EACH_ENGINE(Memory);

TEST_P(Memory, ALaunchOfOneCubeAllocatesNothing) {
    const Device shared = device();
    const Kernel kernel = triple();
    const Buffer<u32> x = shared.upload(std::vector<u32>(32, 1));
    const std::function<void()> launch = [&] { shared.launch(kernel, 1, 32, x); };
    launch();
    EXPECT_EQ(failure_while([](std::size_t) { return true; }, launch), "");
    EXPECT_THAT(x, testing::Each(9));
}

TEST_P(Memory, ALackOfItInAWorkerFailsOnlyTheLaunch) {
    const Device shared = device({.threads = 4});
    const Kernel kernel = parse(R"(kernel k(x: mut [u32]) {
        local a: [u32; 100000];
        a[x[ABSOLUTE_POS]] = 3;
        x[ABSOLUTE_POS] *= a[5];
    })");
    std::vector<u32> x(64 * 64, 5);
    shared.prepare(kernel, 64, 64, std::array{Argument(x)});
    static const std::thread::id host = std::this_thread::get_id();
    const auto in_workers = [](std::size_t bytes) {
        return bytes > 16 << 20 && std::this_thread::get_id() != host;
    };
    // A worker need not get a share of any one launch.
    std::string failure;
    for (int round = 0; round < 1000 && failure.empty(); ++round)
        failure = failure_while(in_workers, [&] { shared.launch(kernel, 64, 64, x); });
    EXPECT_THAT(failure, testing::HasSubstr("out of memory"));
    EXPECT_TRUE(works(shared));
}

TEST(LackOfMemory, AnywhereInAFirstLaunchFailsItAndHarmsNothing) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer does the allocating";
#endif
    const Device device({.engine = Engine::Interp, .threads = 1});
    static int countdown = 0;
    int failures = 0;
    for (int allowed = 0; countdown <= 0; ++allowed) {
        const Kernel kernel = triple();
        std::vector<u32> x(4096, 5);
        countdown = allowed + 1;
        refuses = [](std::size_t) { return --countdown == 0; };
        try {
            device.launch(kernel, 128, 32, x);
        } catch (const LaunchError&) {
            ++failures;
        }
        refuses = nullptr;
        ASSERT_TRUE(works(device, kernel)) << "after allocation " << allowed;
    }
    EXPECT_GT(failures, 10);
}

} // namespace
} // namespace cuberef::test
