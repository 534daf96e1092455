#include "passes/remove_dead_code.hpp"

#include "passes/flows.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

using namespace ir;

bool has_effect(const Op& op) {
    return !is_pure(op.code) && !is_load(op.code) && !is_plane_op(op.code) && op.code != Opcode::If &&
           op.code != Opcode::Get;
}

class DeadCode {
public:
    explicit DeadCode(const Kernel& kernel)
        : defined_by_(definitions(kernel)), sources_(kernel.value_count), live_(kernel.value_count) {
        mark_effects(kernel.body);
        while (!pending_.empty()) {
            const u32 id = pending_.back();
            pending_.pop_back();
            if (defined_by_[id]->code != Opcode::Loop) mark(defined_by_[id]->operands);
            mark(sources_[id]);
        }
    }

    /// Returns whether anything with an effect is left.
    bool sweep(Region& region) const {
        bool effects = false;
        std::vector<Op> kept;
        for (Op& op : region.ops) {
            if (!op.regions.empty()) drop_dead_flows(op);
            bool acts = has_effect(op);
            for (Region& inner : op.regions)
                acts |= sweep(inner);
            effects |= acts;
            if (acts || std::ranges::any_of(op.results, [&](Value result) { return live_[result.id()]; }))
                kept.push_back(std::move(op));
        }
        region.ops = std::move(kept);
        return effects;
    }

private:
    void mark(Value value) {
        if (value.is_constant || live_[value.id()]) return;
        live_[value.id()] = true;
        pending_.push_back(value.id());
    }

    void mark(const Values& values) {
        for (const Value value : values)
            mark(value);
    }

    bool mark_effects(const Region& region) {
        bool effects = false;
        for (const Op& op : region.ops) {
            for_each_flow(
                op, [&](Value source, Value destination) { sources_[destination.id()].push_back(source); });
            bool acts = has_effect(op);
            for (const Region& inner : op.regions)
                acts |= mark_effects(inner);
            effects |= acts;
            if (op.code == Opcode::BreakIf)
                mark(op.operands[0]);
            else if (acts && op.code != Opcode::Loop)
                mark(op.operands);
        }
        return effects;
    }

    void drop_dead_flows(Op& op) const {
        constexpr Value dropped{0, Type(Scalar::Bool, 0)};
        for_each_flow(op, [&](Value& source, Value destination) {
            if (!live_[destination.id()]) source = dropped;
        });
        const auto dead = [&](Value value) { return !live_[value.id()]; };
        std::erase(op.operands, dropped);
        std::erase_if(op.results, dead);
        for (Region& region : op.regions) {
            std::erase(region.yields, dropped);
            std::erase_if(region.arguments, dead);
            for (Op& exit : region.ops)
                if (exit.code == Opcode::BreakIf) std::erase(exit.operands, dropped);
        }
    }

    std::vector<const Op*> defined_by_;
    std::vector<Values> sources_;
    std::vector<bool> live_;
    std::vector<u32> pending_;
};

void remove_unused_arrays(Kernel& kernel) {
    const auto names_memory = [](const Op& op) { return is_access(op.code) || op.code == Opcode::Length; };
    std::vector<bool> used(kernel.memories.size());
    walk(kernel.body, [&](const Op& op) {
        if (names_memory(op)) used[op.target] = true;
    });
    std::vector<Memory> kept;
    std::vector<u32> numbers(used.size());
    for (std::size_t i = 0; i < used.size(); ++i) {
        numbers[i] = static_cast<u32>(kept.size());
        if (used[i] || kernel.memories[i].is_parameter()) kept.push_back(std::move(kernel.memories[i]));
    }
    kernel.memories = std::move(kept);
    walk(kernel.body, [&](Op& op) {
        if (names_memory(op)) op.target = numbers[op.target];
    });
}

} // namespace

void remove_dead_code(Kernel& kernel) {
    DeadCode(kernel).sweep(kernel.body);
    remove_unused_arrays(kernel);
}

} // namespace cuberef::passes
