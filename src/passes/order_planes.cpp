#include "passes/order_planes.hpp"

#include "passes/cooperation.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace cuberef::passes {
namespace {

u32 count_barriers(const Region& region) {
    u32 count = 0;
    walk(region, [&](const Op& op) { count += is_barrier(op) ? 1 : 0; });
    return count;
}

/// The worst that may have happened since the last barrier.
enum class History : u8 { Nothing, Atomic, AtomicThenSwitch, Misordered };

History switched(History history) {
    return history == History::Atomic ? History::AtomicThenSwitch : history;
}

class HistoryTracker {
public:
    /// Also raises `at_exits` to the history at each BreakIf.
    History after(const Region& region, History history, History& at_exits) {
        for (const Op& op : region.ops) {
            if (history == History::Misordered) break;
            if (is_barrier(op)) {
                history = History::Nothing;
            } else if (op.code == Opcode::BreakIf) {
                history = switched(history);
                at_exits = std::max(at_exits, history);
            } else if (holds_barrier(op)) {
                history = after(op, switched(history));
            } else if (contains(op, [](const Op& inner) { return is_atomic(inner.code); })) {
                history = history == History::AtomicThenSwitch ? History::Misordered : History::Atomic;
            }
        }
        return history;
    }

private:
    History after(const Op& control, History start) {
        if (const auto found = known_.find({&control, start}); found != known_.end()) return found->second;
        History worst = History::Nothing;
        for (const Region& region : control.regions) {
            const History end = switched(after(region, start, worst));
            if (control.code == Opcode::If || end == History::Misordered)
                worst = std::max(worst, end);
            else if (end > start)
                worst = std::max(worst, after(control, end));
        }
        return known_[{&control, start}] = worst;
    }

    std::map<std::pair<const Op*, History>, History> known_;
};

/// A unit's `place` is 0 while it runs, a barrier's number while it skips ahead to resume there, and that
/// number plus `stopped` once it has reached a barrier in this round.
class Resumable final : public Rewriter {
public:
    explicit Resumable(Kernel& kernel)
        : Rewriter(kernel), place_(builder().declare("place", constant(Scalar::U32, 0))) {}

private:
    static constexpr u32 stopped = 1U << 31;

    void rewrite_ops(const Region& region) override {
        if (&region != &old_body()) return Rewriter::rewrite_ops(region);
        prepare(region);
        builder().open();
        sequence(region, {});
        builder().break_if(running());
        builder().set(place_, place() - stopped);
        builder().statement(Opcode::SyncCube);
        builder().set_location(kernel().location);
        builder().loop({}, builder().close());
    }

    /// Computes ahead of the loop what needs no state, which keeps its shape, and gives the rest variables.
    void prepare(const Region& region) {
        const auto is_known = [&](Value value) {
            return value.is_constant || !variables_.contains(value.id());
        };
        declare(region.arguments);
        for (const Op& op : region.ops) {
            if (is_pure(op.code) && std::ranges::all_of(op.operands, is_known)) {
                copy(op);
                computed_.insert(&op);
                continue;
            }
            if (holds_barrier(op))
                for (const Region& inner : op.regions)
                    prepare(inner);
            declare(op.results);
        }
    }

    void declare(const Values& values) {
        for (const Value value : values)
            variables_[value.id()] = builder().declare("kept", constant(value.scalar(), 0));
    }

    Term place() { return term(builder().get(place_)); }
    Term running() { return equal(place(), 0); }
    Term resumes_in(u32 first, u32 count) { return place() - first < count; }

    void recall(const Values& values) {
        for (const Value value : values)
            if (!value.is_constant && variables_.contains(value.id()))
                bind(value, builder().get(variables_[value.id()]));
    }

    void keep(const Values& destinations, const Values& values) {
        for (std::size_t i = 0; i < values.size(); ++i)
            builder().set(variables_.at(destinations[i].id()), values[i]);
    }

    void only_if(Term condition, const std::function<void()>& body) {
        builder().open();
        body();
        builder().if_(condition, builder().close());
    }

    void move_if(Term condition, const Values& sources, const Values& destinations) {
        recall(sources);
        only_if(condition, [&] { keep(destinations, mapped(sources)); });
    }

    Term condition_of(const Op& op) {
        recall(op.operands);
        return operand(op, 0);
    }

    void sequence(const Region& region, const Values& loop_results) {
        const auto interrupts = [](const Op& op) { return op.code == Opcode::BreakIf || holds_barrier(op); };
        for (auto op = region.ops.begin(); op != region.ops.end(); ++op) {
            const auto end = std::find_if(op, region.ops.end(), interrupts);
            if (end != op) only_if(running(), [&] { straight({op, end}); });
            op = end;
            if (op == region.ops.end()) break;
            builder().set_location(op->location);
            if (is_barrier(*op)) {
                const Term here = place().like(next_barrier_++);
                builder().set(place_,
                              select(running(), here + stopped, select(equal(place(), here), 0, place())));
            } else if (op->code == Opcode::BreakIf) {
                const Term leaves = running() & condition_of(*op);
                move_if(leaves, {op->operands.begin() + 1, op->operands.end()}, loop_results);
                builder().break_if(leaves);
            } else {
                op->code == Opcode::If ? branch(*op) : loop(*op);
            }
        }
    }

    void straight(std::span<const Op> ops) {
        for (const Op& op : ops) {
            if (computed_.contains(&op)) continue;
            contains(op, [&](const Op& inner) {
                recall(inner.operands);
                for (const Region& region : inner.regions)
                    recall(region.yields);
                return false;
            });
            builder().set_location(op.location);
            copy(op);
            keep(op.results, mapped(op.results));
        }
    }

    void branch(const Op& op) {
        const Term condition = condition_of(op);
        const u32 in_then = count_barriers(op.regions[0]);
        const std::array takes{select(running(), condition, resumes_in(next_barrier_, in_then)),
                               select(running(), !condition,
                                      resumes_in(next_barrier_ + in_then, count_barriers(op.regions[1])))};
        for (std::size_t side = 0; side < 2; ++side) {
            only_if(takes[side], [&] {
                sequence(op.regions[side], {});
                move_if(running(), op.regions[side].yields, op.results);
            });
        }
    }

    void loop(const Op& op) {
        const Region& body = op.regions[0];
        move_if(running(), op.operands, body.arguments);
        only_if(running() | resumes_in(next_barrier_, count_barriers(body)), [&] {
            builder().open();
            sequence(body, op.results);
            builder().break_if(!running());
            recall(body.yields);
            keep(body.arguments, mapped(body.yields));
            builder().set_location(op.location);
            builder().loop({}, builder().close());
        });
    }

    u32 place_;
    u32 next_barrier_ = 1;
    std::unordered_map<u32, u32> variables_;
    std::unordered_set<const Op*> computed_;
};

} // namespace

bool order_planes(Kernel& kernel) {
    History unused = History::Nothing;
    if (HistoryTracker().after(kernel.body, History::Nothing, unused) != History::Misordered) return false;
    Resumable(kernel).run();
    return true;
}

} // namespace cuberef::passes
