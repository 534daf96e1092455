#include "interp/batching.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::interp {
namespace {

using ir::Builtin;
using ir::Op;
using ir::Opcode;
using ir::Value;

constexpr u32 batch_units = 256;
constexpr u32 smallest_batch = 4;

/// Whether a cube could read what an earlier one wrote.
bool may_communicate(const passes::Lowered& lowered) {
    constexpr u8 reads = 1;
    constexpr u8 writes = 2;
    std::vector<u8> uses(lowered.kernel.memories.size());
    ir::walk(lowered.kernel.body, [&](const Op& op) {
        if (ir::is_access(op.code))
            uses[op.target] |= ir::is_load(op.code) || op.code == Opcode::AtomicLoad ? reads : writes;
    });
    return lowered.specialisation.aliased || lowered.order.cubes ||
           std::ranges::contains(uses, reads | writes);
}

bool can_share_lanes(const passes::Lowered& lowered) {
    const auto is_shared = [](const ir::Memory& memory) { return memory.space == ir::Space::Shared; };
    const auto is_probe = [](const Op& op) { return op.code == Opcode::Probe; };
    if (lowered.order.planes || std::ranges::any_of(lowered.kernel.memories, is_shared) ||
        may_communicate(lowered) || ir::contains(lowered.kernel.body, is_probe))
        return false;
    return lowered.specialisation.units() % lowered.specialisation.plane == 0 ||
           !ir::contains(lowered.kernel.body, [](const Op& op) { return ir::is_plane_op(op.code); });
}

} // namespace

std::optional<passes::Lowered> batch_cubes(const passes::Lowered& lowered) {
    const u32 units = lowered.specialisation.units();
    if (batch_units / units < smallest_batch || !can_share_lanes(lowered)) return std::nullopt;
    passes::Lowered batched = lowered;
    batched.specialisation.dim = batch_units / units * units;

    std::vector<Op> preamble;
    const auto add = [&](Op op) {
        op.results = {Value{batched.kernel.value_count++, Scalar::U32, false}};
        return preamble.emplace_back(std::move(op)).result();
    };
    const auto number = [](u32 value) { return ir::constant(Scalar::U32, value); };
    const Value lane = add({.code = Opcode::Builtin, .target = static_cast<u32>(Builtin::UnitPos)});
    const Value first = add({.code = Opcode::Builtin, .target = static_cast<u32>(Builtin::CubePosX)});
    // Shifts and masks keep positions affine.
    const bool binary = std::has_single_bit(units);
    const Value member = add({.code = binary ? Opcode::Shr : Opcode::Div,
                              .operands = {lane, number(binary ? std::countr_zero(units) : units)}});

    ir::walk(batched.kernel.body, [&](Op& op) {
        if (op.code != Opcode::Builtin) return;
        if (op.builtin() == Builtin::UnitPos) {
            op.code = binary ? Opcode::And : Opcode::Rem;
            op.operands = {lane, number(binary ? units - 1 : units)};
        } else if (op.builtin() == Builtin::CubePosX) {
            op.code = Opcode::Add;
            op.operands = {first, member};
        }
    });
    std::vector<Op>& ops = batched.kernel.body.ops;
    ops.insert(ops.begin(), preamble.begin(), preamble.end());
    return batched;
}

} // namespace cuberef::interp
