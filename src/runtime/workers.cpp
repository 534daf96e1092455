#include "runtime/workers.hpp"

#include "ir/float_environment.hpp"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <latch>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

namespace cuberef::runtime {
namespace {

/// The most cubes between two looks at the stop flag, for kernels without loops.
constexpr u64 cubes_between_polls = 1024;

/// Working memory that a thread keeps between launches, unless it is large.
class Scratch {
public:
    explicit Scratch(std::size_t bytes) {
        thread_local Blocks kept;
        Blocks& blocks = bytes <= most_kept ? kept : own_;
        if (const std::size_t count = bytes / sizeof(Block) + 1; blocks.count < count)
            blocks = {std::make_unique_for_overwrite<Block[]>(count), count};
        data_ = blocks.storage[0].bytes.data();
    }

    std::byte* data() const { return data_; }

private:
    static constexpr std::size_t most_kept = std::size_t{16} << 20;
    struct alignas(engine::scratch_alignment) Block {
        std::array<std::byte, engine::scratch_alignment> bytes;
    };
    struct Blocks {
        std::unique_ptr<Block[]> storage;
        std::size_t count = 0;
    };

    Blocks own_;
    std::byte* data_;
};

u32 run_here(const engine::Executable& code, const engine::Frame& frame, u64 first, u64 last) {
    const Scratch scratch(code.scratch_bytes());
    const ir::DefaultFloatEnvironment environment;
    for (; first < last; first += cubes_between_polls) {
        if (frame.stop.load(std::memory_order_relaxed) != 0) return engine::finished + 1;
        const u32 outcome =
            code.run(frame, scratch.data(), first, std::min(last, first + cubes_between_polls));
        if (outcome != engine::finished) return outcome;
    }
    return engine::finished;
}

/// A child of `fork` has none of its parent's workers, and they may have held oneTBB's locks.
std::atomic<pid_t> process_with_workers{0};

bool has_lost_workers() {
    const pid_t starter = process_with_workers.load(std::memory_order_relaxed);
    return starter != 0 && starter != getpid();
}

/// How many of `wanted` workers the system has room for. oneTBB ends the process when it cannot start one.
int room_for_workers(int wanted) {
    static std::mutex mutex;
    static int granted = 0;
    const std::scoped_lock lock(mutex);
    std::latch counted(1);
    std::vector<std::jthread> trial;
    try {
        while (granted + std::ssize(trial) < wanted)
            trial.emplace_back([&] { counted.wait(); });
    } catch (const std::exception&) {
        // Near a limit, the host and the launch itself need some of the room.
        wanted = granted + static_cast<int>(trial.size() / 2);
    }
    counted.count_down();
    granted = std::max(granted, wanted);
    return wanted;
}

} // namespace

struct Workers::Arena {
    Arena(unsigned threads, bool is_shared)
        : tasks(is_shared ? tbb::task_arena(tbb::task_arena::attach{})
                          : tbb::task_arena(static_cast<int>(threads))) {}

    u32 run(const engine::Executable& code, const engine::Frame& frame, u64 first, u64 last) {
        if (process_with_workers.load(std::memory_order_relaxed) == 0) process_with_workers = getpid();
        if (!tasks.is_active()) tasks.initialize(1 + room_for_workers(tasks.max_concurrency() - 1));
        std::atomic<u32> worst{engine::finished};
        const auto run_range = [&](const tbb::blocked_range<u64>& cubes) {
            const u32 outcome = run_here(code, frame, cubes.begin(), cubes.end());
            for (u32 seen = worst.load(); outcome > seen && !worst.compare_exchange_weak(seen, outcome);) {
            }
        };
        // Apart from the host's tasks: if it cancels its group no cube is skipped, and this thread takes on
        // none of its work while it waits.
        tbb::task_group_context apart(tbb::task_group_context::isolated);
        tasks.execute([&] {
            tbb::this_task_arena::isolate(
                [&] { tbb::parallel_for(tbb::blocked_range<u64>(first, last), run_range, apart); });
        });
        return worst;
    }

    tbb::task_arena tasks;
    /// TBB gives no more threads than there are cores unless it is told that it may.
    std::optional<tbb::global_control> permission{};
    std::mutex in_use{};
};

unsigned Workers::cores() {
    return std::min<unsigned>(most_threads, tbb::info::default_concurrency());
}

unsigned Workers::threads_of_this_arena() {
    return std::min<unsigned>(most_threads, tbb::this_task_arena::max_concurrency());
}

Workers::Workers(unsigned threads, bool shares_arena) : shares_arena_(shares_arena) {
    if (threads == 1 || has_lost_workers()) return;
    arena_ = std::make_unique<Arena>(threads, shares_arena);
    if (shares_arena)
        arena_->tasks.initialize();
    else if (threads > cores())
        arena_->permission.emplace(tbb::global_control::max_allowed_parallelism, most_threads);
}

Workers::~Workers() {
    if (has_lost_workers()) std::ignore = arena_.release();
}

u32 Workers::run(const engine::Executable& code, const engine::Frame& frame, u64 first, u64 last,
                 bool in_order) const {
    if (in_order || !arena_ || last - first == 1 || has_lost_workers())
        return run_here(code, frame, first, last);
    if (shares_arena_) return arena_->run(code, frame, first, last);
    // One launch at a time has the workers. Meanwhile any other gets on by itself, so that it can end, time
    // out or be cancelled however long that one takes.
    for (u64 count = 1; first < last; first += count, count = std::min(2 * count, cubes_between_polls)) {
        if (const std::unique_lock turn(arena_->in_use, std::try_to_lock); turn)
            return arena_->run(code, frame, first, last);
        if (const u32 outcome = run_here(code, frame, first, std::min(last, first + count));
            outcome != engine::finished)
            return outcome;
    }
    return engine::finished;
}

} // namespace cuberef::runtime
