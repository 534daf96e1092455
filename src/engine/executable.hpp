#pragma once

#include <cuberef/type.hpp>

#include <atomic>

namespace cuberef::interp {
class Observers;
}

/// What the runtime and the engines agree on.
namespace cuberef::engine {

/// The memory behind one parameter. It is aligned to its element's component and no further, nothing
/// next to it may be touched, and `data` is not null.
struct Binding {
    std::byte* data;
    u64 bytes;
};

/// With u32 addresses a buffer holds at most 2^32 - `index_headroom` of any type. So if the indices of
/// some lanes span less than this and wrap past 2^32, those before the wrap are out of range.
inline constexpr u64 index_headroom = u64{1} << 16;

/// One launch, shared by all its threads.
struct Frame {
    /// One for each parameter.
    const Binding* bindings = nullptr;
    Dim3 cubes;
    /// Set from another thread to end the launch. Engines look at it on every loop iteration.
    std::atomic<u32> stop{0};
    /// For the interpreter, if the kernel has probes.
    interp::Observers* observers = nullptr;
    /// Where planes take turns on the interpreter: the seed of their order.
    u64 schedule = 0;
};

/// Which of `count` things comes at `turn`. Seed 0 gives ascending order, and seed 1 descending.
constexpr u64 scheduled(u64 turn, u64 count, u64 seed) {
    if ((seed & 2) != 0 && (turn ^ 1) < count) turn ^= 1;
    if ((seed & 1) != 0) turn = count - 1 - turn;
    return seed < 2 ? turn : (turn + (seed * 0x9E3779B97F4A7C15 >> 32) % count) % count;
}

inline constexpr std::size_t scratch_alignment = 64;

/// What `run` returns when no loop was cut short. Otherwise it returns 1 + that loop's source line.
inline constexpr u32 finished = 0;

/// A lowered kernel that is ready to run, on many threads at once.
class Executable {
public:
    virtual ~Executable() = default;

    /// Working memory that a thread must bring to `run`. Nothing in it lasts between calls.
    virtual std::size_t scratch_bytes() const = 0;

    /// Runs the cubes whose flattened positions are `first` up to `last`, in order, without allocating.
    /// The caller sets the float environment.
    virtual u32 run(const Frame& frame, std::byte* scratch, u64 first, u64 last) const = 0;
};

} // namespace cuberef::engine
