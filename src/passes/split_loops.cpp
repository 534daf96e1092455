#include "passes/split_loops.hpp"

#include "passes/cooperation.hpp"
#include "passes/remove_dead_code.hpp"
#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace cuberef::passes {
namespace {

/// Registers that a loop needs besides its sums.
constexpr u32 working_registers = 3;

/// For each result of a loop, the copy that gives it.
using Copies = std::vector<u32>;

bool only_reads(const Op& loop) {
    const std::vector<Op>& ops = loop.regions[0].ops;
    return std::ranges::count(ops, Opcode::BreakIf, &Op::code) == 1 &&
           std::ranges::all_of(ops, [](const Op& op) {
               return is_pure(op.code) || is_load(op.code) || op.code == Opcode::BreakIf;
           });
}

class Planner {
public:
    Planner(const Lowered& lowered, u32 width, u32 parts, u32 registers)
        : shapes_(lowered.kernel, lowered.specialisation, width), width_(width), parts_(parts),
          registers_(registers) {}

    /// Empty if splitting would not pay.
    Copies plan(const Op& loop) const {
        const Region& body = loop.regions[0];
        std::unordered_map<u32, u32> copy_of;
        // A bit for each copy that needs the value.
        std::unordered_map<u32, u64> needs;
        u32 carried = 0;
        for (std::size_t i = 0; i < body.arguments.size(); ++i) {
            if (!is_vector(body.arguments[i])) continue;
            const u32 copy = carried / std::max(2 * parts_, registers_ / 2);
            if (copy >= 64) return {};
            copy_of[body.arguments[i].id()] = copy;
            if (!body.yields[i].is_constant) needs[body.yields[i].id()] |= u64{1} << copy;
            carried += parts_ * std::max(1U, size_of(body.arguments[i].scalar()) / 4);
        }
        if (carried + working_registers <= registers_ || copy_of.size() < 2) return {};

        u32 repeated = 0;
        for (const Op& op : body.ops | std::views::reverse) {
            u64 wanted = 0;
            for (const Value result : op.results)
                wanted |= needs[result.id()];
            for (const Value operand : op.operands)
                if (!operand.is_constant) needs[operand.id()] |= wanted;
            if (wanted != 0 && (is_load(op.code) || is_vector(op.results[0])))
                repeated += std::popcount(wanted) - 1;
        }
        const auto is_shared = [&](const auto& sum) {
            return (needs[sum.first] & ~(u64{1} << sum.second)) != 0;
        };
        const Op& exit = *std::ranges::find(body.ops, Opcode::BreakIf, &Op::code);
        // A sum without a register costs a load and a store.
        if (parts_ * repeated > 2 * (carried + working_registers - registers_) ||
            is_vector(exit.operands[0]) || std::ranges::any_of(copy_of, is_shared))
            return {};

        Copies copies;
        for (const Value given : std::span(exit.operands).subspan(1))
            copies.push_back(given.is_constant ? 0 : copy_of[given.id()]);
        return copies;
    }

private:
    bool is_vector(Value value) const { return !shapes_[value].is_affine_over(width_); }

    Shapes shapes_;
    u32 width_, parts_, registers_;
};

/// Each copy is the whole loop, from which dead-code removal takes the other copies' sums.
class Splitter final : public Rewriter {
public:
    using Plans = std::unordered_map<const Op*, Copies>;
    Splitter(Kernel& kernel, const Plans& plans) : Rewriter(kernel), plans_(plans) {}

private:
    void rewrite(const Op& op) override {
        const auto found = plans_.find(&op);
        if (found == plans_.end()) return copy(op);
        const Copies& copies = found->second;
        Values results(copies.size());
        for (u32 number = 0; number <= std::ranges::max(copies); ++number) {
            copy(op);
            for (std::size_t i = 0; i < copies.size(); ++i)
                if (copies[i] == number) results[i] = mapped(op.results[i]);
        }
        bind(op.results, results);
    }

    const Plans& plans_;
};

} // namespace

void split_loops(Lowered& lowered, u32 width, u32 registers) {
    // Where the units of a plane run together, each sum takes a register for each of its vectors.
    const u32 together = std::min(lowered.specialisation.plane, lowered.specialisation.units());
    const u32 parts = contains(lowered.kernel.body, needs_whole_plane) ? std::max(1U, together / width) : 1;
    const auto is_candidate = [&](const Op& op) {
        return op.code == Opcode::Loop && 2 * parts * op.results.size() + working_registers > registers &&
               only_reads(op);
    };
    if (!contains(lowered.kernel.body, is_candidate)) return;
    const Planner planner(lowered, width, parts, registers);
    Splitter::Plans plans;
    walk(lowered.kernel.body, [&](const Op& op) {
        if (!is_candidate(op)) return;
        if (Copies copies = planner.plan(op); !copies.empty()) plans[&op] = std::move(copies);
    });
    if (plans.empty()) return;
    Splitter(lowered.kernel, plans).run();
    remove_dead_code(lowered.kernel);
}

} // namespace cuberef::passes
