#pragma once

#include "ir/builder.hpp"

namespace cuberef::passes {

/// How a kernel writes down a fault, a stray access or a deadlock, for the runtime to put into words.
///
/// The log is one more parameter, of u64 that start as all ones. Each word is written by an atomic minimum,
/// with the cube's position in its upper half. So the lowest failing cube wins, however threads interleave.
struct FailureLogLayout {
    /// The first has the fault's number and then `unit_bits` of the unit's. The second only names a cube.
    /// Each of `strays` then has a word for its index, and the waiting units' words come last.
    enum Word : u8 { fault_word, deadlock_word, first_stray_word };
    /// What each waiting unit adds. All but the first two describe a barrier.
    enum UnitWord : u8 {
        wait_word,
        index_word,
        expected_word,
        pending_word,
        bytes_word,
        phase_word,
        unit_words
    };
    static constexpr u32 unit_bits = 10;

    struct Fault {
        ir::Location location;
        std::string cause;
    };

    /// An access that `Bounds::Strict` watches.
    struct Stray {
        ir::Location location;
        ir::Opcode code;
        Type type;
        std::string name;
        /// The buffer's number, or else the array's size.
        std::optional<u32> parameter;
        u64 bytes;
    };

    struct Wait {
        enum class Kind : u8 { Barrier, Flag, Cube, Plane };
        Kind kind;
        ir::Location location;
        /// Of the array of barriers or flags, or else of the op.
        std::string name;
        u64 length = 0;
    };

    u32 first_unit_word() const { return first_stray_word + static_cast<u32>(strays.size()); }

    std::optional<u32> parameter{};
    std::vector<Fault> faults{};
    std::vector<Stray> strays{};
    std::vector<Wait> waits{};
};

/// Gives the kernel its log, unless it has one.
u32 failure_parameter(ir::Kernel& kernel, FailureLogLayout& layout);

/// Emits the write of a u32 `value` to a word of the log, which is memory number `log`.
void log_failure(ir::Builder& builder, u32 log, ir::Value word, ir::Value value);

} // namespace cuberef::passes
