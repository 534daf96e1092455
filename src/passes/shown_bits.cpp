#include "passes/shown_bits.hpp"

#include "passes/flows.hpp"

namespace cuberef::passes {

using namespace ir;

ShownBits::ShownBits(const Kernel& kernel)
    : first_memory_(kernel.value_count), shown_(kernel.value_count + kernel.memories.size()) {
    std::vector<std::vector<u32>> sources(shown_.size());
    std::vector<u32> pending;
    std::vector<std::optional<Scalar>> held(kernel.memories.size());
    const auto add = [](std::vector<u32>& list, const Values& values) {
        for (const Value value : values)
            if (!value.is_constant && is_float(value.scalar())) list.push_back(value.id());
    };
    walk(kernel.body, [&](const Op& op) {
        for_each_flow(op, [&](Value source, Value destination) { add(sources[destination.id()], {source}); });
        if (passes_through(op)) add(sources[op.result().id()], op.operands);
        if (op.code == Opcode::Reinterpret && !op.guarded) add(pending, op.operands);
        if (!is_access(op.code)) return;
        const u32 memory = first_memory_ + op.target;
        add(sources[memory], op.operands);
        for (const Value result : op.results)
            sources[result.id()].push_back(memory);
        if (kernel.memories[op.target].space != Space::Shared || is_atomic(op.code) ||
            held[op.target].value_or(op.type.scalar) != op.type.scalar)
            pending.push_back(memory);
        held[op.target] = op.type.scalar;
    });
    while (!pending.empty()) {
        const u32 node = pending.back();
        pending.pop_back();
        if (shown_[node]) continue;
        shown_[node] = true;
        pending.insert(pending.end(), sources[node].begin(), sources[node].end());
    }
}

bool ShownBits::by(const Op& op) const {
    if (is_store(op.code) || is_atomic(op.code)) return shown_[first_memory_ + op.target];
    return op.code == Opcode::Reinterpret && !op.guarded;
}

} // namespace cuberef::passes
