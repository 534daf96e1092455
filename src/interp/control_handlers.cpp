#include "interp/handlers.hpp"
#include "interp/observer.hpp"

#include <algorithm>

namespace cuberef::interp {
namespace {

/// Sets each word of the mask `op.result` and finds its range, or jumps if it has none.
template <class Function>
Next make_mask(const Instruction& op, Machine& machine, Function compute) {
    Mask& mask = machine.mask(op.result);
    u32 occupied = 0;
    u32 full = 0;
    for (u32 word = 0, end = machine.words; word < end; ++word) {
        const u64 bits = mask.words[word] = compute(word);
        occupied |= (bits != 0 ? 1U : 0U) << word;
        full |= (bits == ~u64{0} ? 1U : 0U) << word;
    }
    if (occupied == 0) return op.jump_if(true);
    const u32 low = std::countr_zero(occupied);
    const u32 high = std::bit_width(occupied) - 1;
    mask.first = low * word_groups + std::countr_zero(mask.words[low]) / group_units;
    mask.last = (high + 1) * word_groups - std::countl_zero(mask.words[high]) / group_units;
    const u64 from_first = ~u64{0} << mask.first % word_groups * group_units;
    const u64 until_last = low_bits((mask.last - high * word_groups) * group_units);
    const u32 between = ((1U << high) - 1) & (~1U << low);
    mask.is_dense = low == high ? mask.words[low] == (from_first & until_last)
                                : mask.words[low] == from_first && mask.words[high] == until_last &&
                                      (between & ~full) == 0;
    return op.next();
}

} // namespace

Next jump(const Instruction& op, Machine& /*machine*/) {
    return op.jump_if(true);
}

Next jump_unless(const Instruction& op, Machine& machine) {
    return op.jump_if(machine.scalar(op.a) != op.immediate);
}

Next repeat(const Instruction& op, Machine& machine) {
    if (machine.frame->stop.load(std::memory_order_relaxed) == 0) return op.jump_if(true);
    machine.outcome = static_cast<u32>(op.immediate);
    return nullptr;
}

Next reset_shared(const Instruction& op, Machine& machine) {
    std::memset(machine.shared, 0xFF, op.immediate);
    return op.next();
}

Next next_cube(const Instruction& op, Machine& machine) {
    if (--machine.cubes_left == 0) return nullptr;
    auto& [x, y, z] = machine.cube;
    x += machine.batch;
    if (x == machine.frame->cubes.x) {
        x = 0;
        if (++y == machine.frame->cubes.y) {
            y = 0;
            ++z;
        }
    }
    return op.jump_if(true);
}

Next activate_first(const Instruction& op, Machine& machine) {
    const u64 units = std::min<u64>(op.immediate, machine.units);
    return make_mask(op, machine, [&](u32 word) { return units_before(units, word); });
}

Next copy_mask(const Instruction& op, Machine& machine) {
    return make_mask(op, machine, [&](u32 word) { return machine.mask(op.mask).words[word]; });
}

Next narrow_mask(const Instruction& op, Machine& machine) {
    const Mask& active = machine.mask(op.mask);
    const u64* condition = machine.bits(op.a);
    const u64 flip = op.immediate - 1;
    return make_mask(op, machine, [&](u32 word) { return active.words[word] & (condition[word] ^ flip); });
}

Next deactivate(const Instruction& op, Machine& machine) {
    const Mask& from = machine.mask(op.result);
    const Mask& leaving = machine.mask(op.mask);
    return make_mask(op, machine, [&](u32 word) { return from.words[word] & ~leaving.words[word]; });
}

Next next_plane(const Instruction& op, Machine& machine) {
    const Mask& active = machine.mask(op.mask);
    for (u64& cursor = machine.scalar(op.a); cursor < machine.units;) {
        u64 first = cursor;
        if (const u64 seed = machine.frame->schedule)
            first = machine.plane *
                    engine::scheduled(cursor / machine.plane, (machine.units - 1) / machine.plane + 1, seed);
        const u64 home = first / word_units;
        const u64 bits = active.words[home] & (low_bits(machine.plane) << first % word_units);
        cursor += machine.plane;
        if (bits != 0) return make_mask(op, machine, [&](u32 word) { return word == home ? bits : 0; });
    }
    return op.jump_if(true);
}

Next call_observer(const Instruction& op, Machine& machine) {
    const Dim3 cubes = machine.frame->cubes;
    const auto [x, y, z] = machine.cube;
    machine.observer->observe({op.access->probe, x + cubes.x * (y + u64{cubes.y} * z), machine.mask(op.mask),
                               machine, op.access->values, op.result});
    return op.next();
}

} // namespace cuberef::interp
