#include "text/inlining.hpp"

#include <algorithm>

namespace cuberef::text {
namespace {

using ir::Opcode;

/// Keeps lines readable, and the printer's recursion shallow.
constexpr u32 tallest_inlined = 6;

} // namespace

Inlining::Inlining(const ir::Kernel& kernel)
    : kernel_(kernel), uses_(ir::use_counts(kernel)), candidates_(kernel.value_count) {
    choose(kernel.body);
}

const ir::Op* Inlining::inlined(ir::Value value) const {
    return !value.is_constant && candidates_[value.id()].inlined ? candidates_[value.id()].op : nullptr;
}

const ir::Region* Inlining::short_circuit(const ir::Op& op) const {
    if (op.code != Opcode::If || op.results.size() != 1 || op.result().type != Scalar::Bool) return nullptr;
    for (const bool either : {false, true}) {
        const ir::Region& decided = op.regions[either ? 0 : 1];
        const ir::Region& open = op.regions[either ? 1 : 0];
        if (decided.ops.empty() && decided.yields[0] == ir::boolean(either) &&
            std::ranges::all_of(open.ops, [&](const ir::Op& inner) { return is_inlined(inner); }))
            return &open;
    }
    return nullptr;
}

bool Inlining::reads_scalar_parameter(const ir::Op& op) const {
    if (!ir::is_load(op.code)) return false;
    const ir::Memory& memory = kernel_.memories[op.target];
    return memory.space == ir::Space::Argument && op.type == memory.element && op.operands[0].is(0);
}

void Inlining::choose(const ir::Region& region) {
    u32 effects = 0;
    for (const ir::Op& op : region.ops) {
        for (const ir::Region& inner : op.regions)
            choose(inner);
        Candidate candidate{&op, &region, effects};
        absorb(op.operands, candidate);

        const bool is_name =
            op.code == Opcode::Builtin || op.code == Opcode::Length || reads_scalar_parameter(op);
        const ir::Region* second = short_circuit(op);
        if (second && inlined(second->yields[0]))
            candidate.height = std::max(candidate.height, candidates_[second->yields[0].id()].height + 1);
        if (second || op.code == Opcode::Get || (ir::is_load(op.code) && !is_name)) {
            candidate.reads = true;
        } else if (!ir::is_pure(op.code) && !is_name) {
            // A plane op keeps its place, but reads may pass it.
            if (!ir::is_plane_op(op.code) && op.code != Opcode::Declare) ++effects;
            continue;
        }
        if (op.results.size() != 1 || kernel_.value_names.contains(op.result().id())) continue;
        candidate.inlined = is_name && is_used(op.result());
        if (is_name || (uses_[op.result().id()] == 1 && candidate.height < tallest_inlined))
            candidates_[op.result().id()] = candidate;
    }
    Candidate end{nullptr, &region, effects};
    absorb(region.yields, end);
}

void Inlining::absorb(const ir::Values& values, Candidate& user) {
    for (const ir::Value value : values) {
        if (value.is_constant) continue;
        Candidate& used = candidates_[value.id()];
        if (used.region != user.region || (used.reads && used.effects != user.effects)) continue;
        used.inlined = true;
        user.reads |= used.reads;
        // A variable's name is as short as a value's.
        if (!used.op->operands.empty() && !reads_scalar_parameter(*used.op))
            user.height = std::max(user.height, used.height + 1);
    }
}

} // namespace cuberef::text
