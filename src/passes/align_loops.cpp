#include "passes/align_loops.hpp"

#include "passes/cooperation.hpp"
#include "passes/loop_copier.hpp"
#include "passes/ranges.hpp"

namespace cuberef::passes {
namespace {

/// In a longer body the masks cost little, and a second copy costs compile time.
constexpr std::size_t longest_copied = 48;

struct Plan {
    CountedLoop counted;
    u32 rounds;
    bool has_last;
};
using Plans = std::unordered_map<const Op*, Plan>;

std::optional<Plan> plan_for(const Op& loop, const Ranges& ranges) {
    const std::optional<CountedLoop> counted = as_counted(loop, ranges.definitions());
    const std::optional<Range> trips = ranges.trips(loop);
    if (!counted || !trips || !is_plain(loop, *counted) || trips->high > Range::all(Scalar::I32).high ||
        (loop.operands[counted->place].is_constant && counted->end.is_constant))
        return std::nullopt;
    const auto is_large = [](const Op& op) { return op.code == Opcode::Loop || is_barrier(op); };
    if (!trips->is_single() && (trips->high > trips->low + 1 || count_ops(loop.regions[0]) > longest_copied ||
                                contains(loop.regions[0], is_large)))
        return std::nullopt;
    return Plan{*counted, static_cast<u32>(trips->low), !trips->is_single()};
}

class LoopAlignment final : public LoopCopier {
public:
    LoopAlignment(Kernel& kernel, const Plans& plans) : LoopCopier(kernel), plans_(plans) {}

private:
    static Values results_in(const Values& exit) { return {exit.begin() + 1, exit.end()}; }

    void rewrite(const Op& op) override {
        const auto found = plans_.find(&op);
        if (found == plans_.end()) return copy(op);
        const Plan& plan = found->second;
        const Values carried = in_rounds(op, plan.counted, plan.rounds, 1);
        const Values exit = up_to_exit(op, carried);
        if (!plan.has_last) return bind(op.results, results_in(exit));

        const Term stays = !term(exit[0]);
        builder().open();
        Region last = builder().close(results_in(up_to_exit(op, iteration(op, carried))));
        bind(op.results, builder().if_(stays, std::move(last), {.yields = results_in(exit)}));
    }

    const Plans& plans_;
};

} // namespace

bool align_loops(Kernel& kernel, u32 units) {
    if (!contains(kernel.body, [](const Op& op) { return op.code == Opcode::Loop; })) return false;
    Plans plans;
    Ranges::walk(kernel, units, [&](const Op& op, const Ranges& ranges) {
        if (op.code != Opcode::Loop) return;
        if (const std::optional<Plan> plan = plan_for(op, ranges)) plans.emplace(&op, *plan);
    });
    if (!plans.empty()) LoopAlignment(kernel, plans).run();
    return !plans.empty();
}

} // namespace cuberef::passes
