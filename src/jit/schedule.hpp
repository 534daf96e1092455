#pragma once

#include "jit/target.hpp"
#include "passes/shapes.hpp"
#include "passes/slopes.hpp"

#include <map>
#include <variant>

namespace cuberef::jit {

/// A place in scratch memory with one entry for each unit, by its byte offset.
using Slot = u64;
/// The units that are active at cube level: all of them, or those whose byte in a slot is set.
using CubeMask = std::optional<Slot>;

/// Hands a value to a result or argument of an If or Loop that holds a barrier.
struct Move {
    ir::Value source;
    ir::Value destination;
};

/// `mask` becomes the active units for which `condition` equals `wanted`.
struct MaskUpdate {
    Slot mask;
    ir::Value condition;
    bool wanted;
};

/// Barrier-free code, run as a loop over the cube's gangs.
struct Segment {
    std::vector<const ir::Op*> ops{};
    CubeMask mask{};
    /// Made at the end, all at once. When `blends`, inactive units keep what they had.
    std::vector<Move> moves{};
    bool blends = false;
    std::vector<MaskUpdate> mask_updates{};
    /// Vectors in one gang, and the fewest that would do.
    u32 parts = 1;
    u32 least_parts = 1;
    /// A comparison of UNIT_POS with a cube-level value, which no unit above that value passes, and
    /// without which a unit has nothing to do.
    const ir::Op* bound = nullptr;
};

/// Whether `version_interior` made it. It is then the kernel's last op, and all before it are pure or loads.
inline bool is_versioned(const ir::Op& op) {
    return op.code == ir::Opcode::If && op.guarded;
}

struct Step;
using Steps = std::vector<Step>;

/// Copies between values that live at cube level, all at once.
struct ScalarMoves {
    std::vector<Move> moves;
};

/// An If or Loop that holds a barrier, or a BreakIf of such a loop, whose one block runs on the way out.
struct Control {
    const ir::Op* op;
    std::vector<Steps> blocks{};
    /// Empty when the whole cube goes one way. Otherwise the units in each block, or still in the loop.
    std::vector<Slot> masks{};
};

/// A bare op is computed once for the cube.
struct Step {
    std::variant<const ir::Op*, Segment, ScalarMoves, Control> action;
};

/// A buffer's stand-in; see tallies.hpp. It is scanned in whole blocks of this many bytes.
inline constexpr u32 tally_block = 64;
struct Tally {
    /// One of its atomics, which are all alike.
    const ir::Op* atomic;
    Slot slot;
};

/// Where a value lives.
enum class Home : u8 {
    Gang,       ///< In registers, within its segment.
    Cube,       ///< One scalar for the cube.
    Recomputed, ///< Cheap enough to compute again in each segment that needs it.
    Spilled,    ///< In a slot.
};

/// A kernel cut at its barriers into loops over gangs, with the control flow around them, and the layout of
/// its scratch memory. A gang is `parts` vectors of `width` neighbouring units.
struct Schedule {
    Schedule(const passes::Lowered& source, const Target& target);

    const passes::Lowered& lowered;
    u32 width;
    passes::Shapes shapes;
    passes::Slopes slopes;
    std::vector<const ir::Op*> definitions;
    std::vector<u32> use_counts;
    /// Ops that are the same for all cubes, then the cube's own.
    std::vector<const ir::Op*> invariants;
    Steps steps;
    /// By value number.
    std::vector<Home> homes;
    std::unordered_map<u32, Slot> slots;
    /// By memory number.
    std::vector<u64> array_offsets;
    std::map<u32, Tally> tallies;
    u64 scratch_bytes = 0;
    /// Entries in a slot: the cube's units, rounded up to whole gangs.
    u32 slot_units;

    bool is_used(const ir::Op& op) const { return !op.results.empty() && use_counts[op.result().id()] > 0; }
    Home home(ir::Value value) const { return value.is_constant ? Home::Cube : homes[value.id()]; }
};

} // namespace cuberef::jit
