#pragma once

#include "ir/asynchrony.hpp"
#include "ir/limits.hpp"

#include <bitset>

namespace cuberef::check {

/// What a probe is for, and its operands.
enum class Role : u8 {
    // A fault in each unit that reaches it.
    StrayIndex,       ///< index, length
    StrayLane,        ///< lane
    ZeroDivisor,      ///<
    QuotientOverflow, ///<
    LongShift,        ///< count
    CastOutOfRange,   ///< the bits of the value as an f64
    IdleSource,       ///< the shuffle's second operand

    // The same, for a value that comes from unwritten memory. The operand is its origin.
    UnwrittenStored,
    UnwrittenTested,
    UnwrittenIndex,
    UnwrittenUpdated,

    /// index; for the ledger, a store adds a hash of its value
    Access,
    /// Before and after a cube barrier. Planes may come to each one at a time. An arrival may give a number
    /// for the iteration of the loops around it.
    BarrierArrival,
    BarrierDeparture,
    PlaneBarrier,
    /// An op on a barrier object, or about copies: the barrier's index and a phase, or a number of groups.
    /// For a copy it stands before the accesses, and a `CopyEnd` after them.
    Async,
    CopyEnd,
    /// A matrix op, which needs every unit of a plane.
    WholePlane,
    /// index; gives a bit for each lane of the element that nothing has written
    AskWritten,
    /// index
    MarkWritten,
    /// index
    Watch,
    /// the bits of each scalar of `Site::shown`
    Trace,
};

constexpr bool is_plain_fault(Role role) {
    return role <= Role::IdleSource;
}
constexpr bool is_unwritten_use(Role role) {
    return role >= Role::UnwrittenStored && role <= Role::UnwrittenUpdated;
}

constexpr bool writes(ir::Opcode access) {
    return !ir::is_load(access) && access != ir::Opcode::AtomicLoad;
}
/// Whether two accesses to one byte race unless something orders them.
constexpr bool conflict(ir::Opcode a, ir::Opcode b) {
    return (writes(a) || writes(b)) && !(ir::is_atomic(a) && ir::is_atomic(b));
}

constexpr bool is_copy(ir::Opcode code) {
    return ir::is_bulk_copy(code) || ir::is_tma_copy(code);
}

/// The op that a probe stands for.
struct Site {
    Role role = Role::Access;
    ir::Opcode code = ir::Opcode::Load;
    ir::Location location{};
    Type type{};
    /// For an access: its memory's number in the kernel as written, or all ones, and its name.
    u32 memory = 0;
    std::string name{};
    /// For a trace: `name` is a format with a `{}` for each of these.
    ir::Types shown{};
    /// For an access: an asynchronous copy makes it, at any time until that is waited for.
    bool in_copy = false;
    /// For a load: it stands for the declaration of a variable that has no value.
    bool declares = false;
};

/// The probes of one instrumented kernel.
struct Sites {
    /// By the probe's number.
    std::vector<Site> probes;

    /// The loads that may meet unwritten memory. Beside each value that depends on one runs its *origin*, a
    /// u32: 0 if the value is sound, and otherwise 1 + the load's number, above `index_bits` of its index.
    std::vector<Site> loads;
    u32 index_bits = 0;

    /// How many parameters and arrays the kernel has as written. Passes add others after each group.
    u32 parameters = 0;
    u32 arrays = 0;
    /// The parameters that the kernel may both read and write.
    std::bitset<ir::limits::parameters> updated;

    /// It stands for any larger index too.
    u32 largest_index() const { return (1U << index_bits) - 1; }
};

} // namespace cuberef::check
