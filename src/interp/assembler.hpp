#pragma once

#include "interp/program.hpp"

#include <deque>
#include <list>
#include <memory_resource>

namespace cuberef::interp {

/// What a register holds. Only registers of one kind share memory.
enum class Storage : u8 { Scalar, View, Bits, Mask, Group32, Group64, Lanes32, Lanes64 };

/// A place in the code. 0 is none.
using Label = u32;

/// An instruction before linking, or a mark between instructions if it has no handler.
struct Step {
    Instruction instruction{};
    /// Where a branch goes, or what a mark is called.
    Label label = 0;
    /// It sets all of its result, and each lane only after reading that lane of the operands.
    bool lane_by_lane = false;
    /// The instruction's `access`, whose registers are linked too.
    Access* access = nullptr;
};

using Code = std::pmr::list<Step>;

/// Collects code with any number of registers, in nested blocks, and links it.
///
/// Code can be added to any open block. It lands before the blocks that are open inside that one.
/// A register lives from its first mention to its last, and through every loop that it enters alive.
/// Each loop is one backward branch.
class Assembler {
public:
    explicit Assembler(u32 units);

    Operand allocate(Storage storage);
    Storage storage(Operand reg) const { return registers_[reg.slot].storage; }
    std::size_t bytes(Storage storage) const;
    Code new_code() { return Code(&steps_); }
    Label new_label() { return ++labels_; }

    /// Starts a block whose instructions run under `mask` unless they name another.
    void open(Operand mask);
    /// Ends it. The code is not part of the enclosing block until it is appended.
    Code close();
    void append(Code code);
    /// The outermost block's depth is 0.
    u32 depth() const { return static_cast<u32>(blocks_.size() - 1); }
    Operand mask() const { return blocks_.back().mask; }

    void emit(const Step& step) { emit_at(depth(), step); }
    void emit_at(u32 block_depth, const Step& given);
    void place(Label label);
    /// Counts as a mention. Put it before a loop that fills `reg` bit by bit.
    void mention(Operand reg);

    /// Saves a copy at the end of a loop: has `value` computed straight into `carried`, if it is computed
    /// in this block and nothing mentions `carried` after that.
    bool merge(Operand value, Operand carried);

    /// Closes the last block, and sets the program's code and the size of its registers.
    void link(Program& program);

private:
    struct Register {
        Storage storage = Storage::Scalar;
        u32 merged_into = 0;
        /// Times count the steps in the order of emission.
        u32 mentioned_at = 0;
        /// If one lane-by-lane step sets it: when, and in which block.
        u32 set_at = 0;
        u32 set_in = 0;
    };
    struct Block {
        Code code;
        Operand mask;
        u32 id;
    };
    struct Lifetime {
        u32 first = 0;
        u32 last = 0;
    };

    std::vector<Lifetime> lifetimes(Code& code, const std::vector<u32>& label_times) const;
    std::size_t assign_slots(Code& code, const std::vector<Lifetime>& lives) const;

    /// Keeps steps next to each other: linking walks them several times.
    std::pmr::monotonic_buffer_resource steps_;
    u32 padded_units_;
    std::vector<Register> registers_;
    /// A vector could copy blocks as it grows, and a copy of code leaves the arena.
    std::deque<Block> blocks_;
    u32 labels_ = 0;
    u32 block_count_ = 0;
    u32 time_ = 0;
};

} // namespace cuberef::interp
