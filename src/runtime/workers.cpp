#include "runtime/workers.hpp"

#include "ir/float_environment.hpp"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <optional>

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

} // namespace

struct Workers::Arena {
    /// TBB gives no more threads than there are cores unless it is told that it may.
    std::optional<tbb::global_control> permission;
    tbb::task_arena tasks;
};

unsigned Workers::cores() {
    return std::min<unsigned>(most_threads, tbb::info::default_concurrency());
}

Workers::Workers(unsigned threads)
    : threads_(threads), arena_(new Arena{{}, tbb::task_arena(static_cast<int>(threads))}) {
    if (threads > cores())
        arena_->permission.emplace(tbb::global_control::max_allowed_parallelism, most_threads);
}

Workers::~Workers() = default;

u32 Workers::run(const engine::Executable& code, const engine::Frame& frame, u64 first, u64 last,
                 bool in_order) const {
    if (in_order || threads_ == 1 || last - first == 1) return run_here(code, frame, first, last);
    std::atomic<u32> worst{engine::finished};
    arena_->tasks.execute([&] {
        tbb::parallel_for(tbb::blocked_range<u64>(first, last), [&](const tbb::blocked_range<u64>& cubes) {
            const u32 outcome = run_here(code, frame, cubes.begin(), cubes.end());
            for (u32 seen = worst.load(); outcome > seen && !worst.compare_exchange_weak(seen, outcome);) {
            }
        });
    });
    return worst;
}

} // namespace cuberef::runtime
