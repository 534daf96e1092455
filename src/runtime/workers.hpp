#pragma once

#include "engine/executable.hpp"

#include <memory>

namespace cuberef::runtime {

/// A device's threads. None is started before a launch needs it.
class Workers {
public:
    static constexpr unsigned most_threads = 256;
    static unsigned cores();
    /// Of the arena that the calling thread is in.
    static unsigned threads_of_this_arena();

    /// With `shares_arena` they are those of the calling thread's arena.
    Workers(unsigned threads, bool shares_arena);
    ~Workers();

    /// Runs cubes `first` up to `last` as tasks, or `in_order` on this thread, until they are done or the
    /// frame says to stop. Returns as `Executable::run` does, with line 0 for a stop between cubes.
    u32 run(const engine::Executable& code, const engine::Frame& frame, u64 first, u64 last,
            bool in_order) const;

private:
    struct Arena;
    bool shares_arena_;
    /// Null if only the caller works.
    std::unique_ptr<Arena> arena_;
};

} // namespace cuberef::runtime
