#include "interp/assembler.hpp"

#include <cuberef/error.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace cuberef::interp {
namespace {

constexpr std::size_t storage_kinds = static_cast<std::size_t>(Storage::Lanes64) + 1;

constexpr std::size_t round_up(std::size_t size, std::size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/// The result comes last.
template <class Visitor>
void for_each_register(Step& step, Visitor visit) {
    Instruction& op = step.instruction;
    if (step.access != nullptr) std::ranges::for_each(step.access->values, visit);
    for (Operand* reg : {&op.a, &op.b, &op.c, &op.mask, &op.result})
        if (reg->slot != 0) visit(*reg);
}

/// Hands out memory for registers, the most recently freed first: that is the warmest.
class Slots {
public:
    u32 take(Storage storage, std::size_t bytes) {
        std::vector<u32>& spare = spare_[static_cast<std::size_t>(storage)];
        if (!spare.empty()) {
            const u32 slot = spare.back();
            spare.pop_back();
            return slot;
        }
        const std::size_t start = round_up(end_, storage >= Storage::Group32 ? engine::scratch_alignment : 1);
        end_ = start + bytes;
        if (end_ / sizeof(u64) > std::numeric_limits<u32>::max())
            throw LaunchError("the kernel holds more than 32 GiB of values at once in each cube");
        return static_cast<u32>(start / sizeof(u64));
    }
    void give_back(Storage storage, u32 slot) { spare_[static_cast<std::size_t>(storage)].push_back(slot); }
    std::size_t bytes() const { return round_up(end_, engine::scratch_alignment); }

private:
    std::array<std::vector<u32>, storage_kinds> spare_;
    std::size_t end_ = sizeof(Machine);
};

} // namespace

Assembler::Assembler(u32 units) : padded_units_(round_up(units, word_units)), registers_(1) {}

std::size_t Assembler::bytes(Storage storage) const {
    switch (storage) {
    case Storage::Scalar: return sizeof(u64);
    case Storage::View: return sizeof(View);
    case Storage::Bits: return padded_units_ / 8;
    case Storage::Mask: return sizeof(Mask);
    case Storage::Group32: return group_units * sizeof(u32);
    case Storage::Group64: return group_units * sizeof(u64);
    case Storage::Lanes32: return padded_units_ * sizeof(u32);
    case Storage::Lanes64: return padded_units_ * sizeof(u64);
    }
    return 0;
}

Operand Assembler::allocate(Storage storage) {
    Operand reg{.slot = static_cast<u32>(registers_.size())};
    registers_.push_back({storage});
    if (storage >= Storage::Group32)
        reg.size = storage == Storage::Group32 || storage == Storage::Lanes32 ? 4 : 8;
    if (storage >= Storage::Lanes32) reg.step = reg.size * group_units;
    return reg;
}

void Assembler::open(Operand mask) {
    blocks_.push_back({new_code(), mask, ++block_count_});
}

Code Assembler::close() {
    Code code = std::move(blocks_.back().code);
    blocks_.pop_back();
    return code;
}

void Assembler::append(Code code) {
    blocks_.back().code.splice(blocks_.back().code.end(), code);
}

void Assembler::emit_at(u32 block_depth, const Step& given) {
    Block& block = blocks_[block_depth];
    Step& step = block.code.emplace_back(given);
    if (step.instruction.mask.slot == 0) step.instruction.mask = block.mask;
    ++time_;
    // Times say nothing of where a step lands in an outer block.
    Register& result = registers_[step.instruction.result.slot];
    const bool sets = step.lane_by_lane && result.mentioned_at == 0 && block_depth == depth();
    result.set_at = time_;
    result.set_in = sets ? block.id : 0;
    for_each_register(step, [&](Operand reg) { registers_[reg.slot].mentioned_at = time_; });
}

void Assembler::place(Label label) {
    emit({.label = label});
}

void Assembler::mention(Operand reg) {
    emit({{.a = reg}});
}

bool Assembler::merge(Operand value, Operand carried) {
    Register& from = registers_[value.slot];
    const Register& to = registers_[carried.slot];
    if (from.set_in != blocks_.back().id || from.storage != to.storage || to.mentioned_at > from.set_at)
        return false;
    from.merged_into = carried.slot;
    from.set_in = 0;
    return true;
}

/// From here on, times count the steps in their final order, from 1.
std::vector<Assembler::Lifetime> Assembler::lifetimes(Code& code, const std::vector<u32>& label_times) const {
    std::vector<u32> loop_ends(label_times.size());
    u32 time = 0;
    for (const Step& step : code)
        if (++time > label_times[step.label] && step.label != 0) loop_ends[step.label] = time;

    std::vector<Lifetime> lives(registers_.size());
    std::vector<Lifetime> loops;
    time = 0;
    for (Step& step : code) {
        ++time;
        while (!loops.empty() && loops.back().last < time)
            loops.pop_back();
        if (label_times[step.label] == time && loop_ends[step.label] != 0)
            loops.push_back({time, loop_ends[step.label]});
        for_each_register(step, [&](Operand& reg) {
            if (const u32 merged = registers_[reg.slot].merged_into) reg.slot = merged;
            Lifetime& life = lives[reg.slot];
            if (life.first == 0) life.first = time;
            const auto entered = std::ranges::upper_bound(loops, life.first, {}, &Lifetime::first);
            life.last = std::max(life.last, entered == loops.end() ? time : entered->last);
        });
    }
    return lives;
}

std::size_t Assembler::assign_slots(Code& code, const std::vector<Lifetime>& lives) const {
    // The registers that die at each time, as linked lists.
    std::vector<u32> dying(code.size() + 1);
    std::vector<u32> next_dying(lives.size());
    for (u32 number = 1; number < lives.size(); ++number)
        next_dying[number] = std::exchange(dying[lives[number].last], number);

    Slots slots;
    std::vector<u32> placed(lives.size());
    u32 time = 0;
    enum class Age : u8 { Older, Newborn };
    const auto release = [&](Age age) {
        for (u32 number = dying[time]; number != 0; number = next_dying[number])
            if ((lives[number].first < time) == (age == Age::Older))
                slots.give_back(registers_[number].storage, placed[number]);
    };
    for (Step& step : code) {
        ++time;
        if (step.lane_by_lane) release(Age::Older);
        for_each_register(step, [&](Operand& reg) {
            if (placed[reg.slot] == 0) placed[reg.slot] = slots.take(storage(reg), bytes(storage(reg)));
            reg.slot = placed[reg.slot];
        });
        if (!step.lane_by_lane) release(Age::Older);
        release(Age::Newborn);
    }
    return slots.bytes();
}

void Assembler::link(Program& program) {
    Code code = close();
    std::vector<u32> label_times(labels_ + 1);
    std::vector<std::ptrdiff_t> label_places(labels_ + 1);
    u32 time = 0;
    std::ptrdiff_t count = 0;
    for (const Step& step : code) {
        ++time;
        if (step.instruction.run != nullptr) {
            ++count;
        } else if (step.label != 0) {
            label_times[step.label] = time;
            label_places[step.label] = count;
        }
    }
    program.register_bytes = assign_slots(code, lifetimes(code, label_times));
    program.code.reserve(count);
    for (Step& step : code) {
        if (step.instruction.run == nullptr) continue;
        if (step.label != 0) step.instruction.jump = label_places[step.label] - std::ssize(program.code);
        program.code.push_back(step.instruction);
    }
}

} // namespace cuberef::interp
