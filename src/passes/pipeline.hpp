#pragma once

#include "ir/kernel.hpp"
#include "passes/failure_log.hpp"
#include "passes/launch_question.hpp"
#include "passes/log_messages.hpp"

#include <cuberef/options.hpp>

namespace cuberef::passes {

/// How a matrix product rounds.
enum class MatrixRule : u8 { FmaChain, H100 };

/// What a kernel is specialised on. Of the cube count and the arguments, see `PipelineOptions::ask`.
struct Specialisation {
    Dim3 dim;
    u32 plane = 32;
    Bounds bounds = Bounds::Checked;
    /// A `mut` buffer of this launch overlaps another buffer.
    bool aliased = false;
    /// A buffer of this launch has more than `ir::limits::array_bytes`, so its offsets need 64 bits.
    bool large_buffers = false;
    /// A buffer of this launch is larger than a CPU's caches.
    bool exceeds_caches = false;
    MatrixRule matrix_rule = MatrixRule::FmaChain;
    /// Wider lines are unrolled.
    u32 widest_line = max_line_lanes;

    u32 units() const { return static_cast<u32>(dim.volume()); }
    friend bool operator==(const Specialisation&, const Specialisation&) = default;
};

/// Where the order of atomics can show in the results.
struct AtomicOrder {
    /// Between barriers, each plane must run to the end before the next starts.
    bool planes = false;
    /// Cubes must run in ascending order.
    bool cubes = false;
};

/// A kernel as both engines take it: it passes `verify_core`. Local arrays have become shared ones.
/// In each atomic op the units act in ascending order.
struct Lowered {
    ir::Kernel kernel;
    Specialisation specialisation;
    AtomicOrder order;
    MessageLogLayout messages{};
    FailureLogLayout failures{};
};

/// The points at which a kernel can be instrumented. All come before any optimisation.
enum class Stage : u8 {
    AsWritten,
    /// Memory is reached only by loads, stores and atomics, with the indices as written. Control flow is the
    /// core's.
    PlainAccesses,
    /// No lines are left, and no plane ops but the core's.
    Scalars,
};

struct PipelineOptions {
    /// Without this, only the passes that the engines need are run.
    bool optimise = true;
    /// Called with the name of each pass and what it left.
    std::function<void(std::string_view, const ir::Kernel&)> observe{};
    std::function<void(Stage, ir::Kernel&)> instrument{};
    /// Sets `AtomicOrder::planes` even where no atomic needs it.
    bool planes_take_turns = false;
    /// Without this the kernel has no log of faults and deadlocks, and a cube that meets one just goes on or
    /// ends.
    bool logs_failures = true;
    /// Stops where a GPU's compiler takes over: names, loops, local arrays and math functions stay as they
    /// are, planes are not ordered, and NaNs are not yet canonical.
    bool for_gpu = false;
    /// If set, the code is also specialised on what this tells of the launch.
    AskLaunch ask{};
};

/// Runs every pass on a verified kernel. Throws `LaunchError` if it grows past a limit.
Lowered lower(ir::Kernel kernel, const Specialisation& specialisation, const PipelineOptions& options = {});

/// In a cube such as 10x10, vectors of `width` units straddle rows, and every access becomes a gather. Where
/// it can, this gives an equivalent kernel for a cube with longer rows.
Lowered with_whole_rows(Lowered lowered, u32 width);

/// That, and the other passes that pay only in code that is compiled for such vectors.
Lowered for_vectors(Lowered lowered, u32 width);

} // namespace cuberef::passes
