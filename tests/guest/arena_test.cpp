#include "guest/host.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <tbb/task_scheduler_observer.h>

namespace cuberef::test {
namespace {

CUBEREF_ON_DEVICE(HostArena);

/// Counts the threads that enter an arena, other than oneTBB's own.
class Visits final : public tbb::task_scheduler_observer {
public:
    explicit Visits(tbb::task_arena& arena) : task_scheduler_observer(arena) { observe(); }
    ~Visits() override { observe(false); }
    void on_scheduler_entry(bool is_worker) override { count += is_worker ? 0 : 1; }

    std::atomic<int> count{0};
};

TEST_P(HostArena, IsUsedOnlyByADeviceThatSharesIt) {
    tbb::task_arena arena(5, 5);
    const Device apart = arena.execute([] { return device({.threads = 2}); });
    const Device sharing = arena.execute([] { return device({.share_arena = true}); });
    EXPECT_EQ(sharing.options().threads, 5);

    Visits visits(arena);
    EXPECT_TRUE(works(apart));
    EXPECT_EQ(visits.count, 0);
    EXPECT_TRUE(works(sharing));
    EXPECT_GT(visits.count.exchange(0), 0);

    std::vector<u32> x(4096, 1);
    Queue(sharing).launch(triple(), 128, 32, x);
    EXPECT_THAT(x, testing::Each(3));
    EXPECT_GT(visits.count, 0);
}

TEST_P(HostArena, ItsTasksMayLaunch) {
    tbb::task_arena arena(2);
    const Kernel kernel = triple();
    arena.execute([&] {
        const Device sharing = device({.share_arena = true});
        tbb::parallel_for(0, 40, [&](int) { EXPECT_TRUE(works(sharing, kernel)); });
    });
}

TEST_P(HostArena, CancellingTheHostsTasksSkipsNoCube) {
    tbb::task_arena arena(2);
    arena.execute([] {
        tbb::task_group group;
        group.run_and_wait([&] {
            group.cancel();
            EXPECT_TRUE(works(device({.share_arena = true})));
            EXPECT_TRUE(works(device({.threads = 2})));
        });
    });
}

} // namespace
} // namespace cuberef::test
