#include "gpu/plane_masks.hpp"

#include "gpu/library.hpp"
#include "ir/typing.hpp"
#include "passes/cooperation.hpp"
#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <unordered_set>

namespace cuberef::gpu {
namespace {

using namespace passes;

/// Knows where a plane's units may part.
class Divergence {
public:
    Divergence(const Kernel& kernel, const Specialisation& specialisation)
        : shapes_(kernel, specialisation, 1), plane_(specialisation.plane) {}

    bool splits(const Op& op) const {
        if (op.code == Opcode::If || op.code == Opcode::BreakIf)
            return !shapes_[op.operands[0]].is_uniform_over(plane_);
        return op.code == Opcode::Loop && std::ranges::any_of(op.regions[0].ops, [&](const Op& exit) {
                   return exit.code == Opcode::BreakIf && splits(exit);
               });
    }

private:
    Shapes shapes_;
    u32 plane_;
};

/// A bit for each unit that the caller's plane has.
Term present_units(Builder& builder, const Specialisation& specialisation, Scalar type) {
    const auto lowest = [&](u32 count) { return Term(builder, constant(type, ~u64{0} >> (64 - count))); };
    const u32 units = specialisation.units();
    const u32 rest = units % specialisation.plane;
    if (rest == 0 || rest == units) return lowest(std::min(units, specialisation.plane));
    const Term unit(builder, builder.builtin(Builtin::UnitPos));
    return select(unit < units - rest, lowest(specialisation.plane), lowest(rest));
}

bool asks_who_is_active(const Op& op) {
    return op.code == Opcode::PlaneMask && op.operands[0].is(1);
}

class MaskTracker final : public Rewriter {
public:
    MaskTracker(Kernel& kernel, const Specialisation& specialisation, Callees& callees, Divergence divergence)
        : Rewriter(kernel), callees_(callees), divergence_(std::move(divergence)),
          active_(named(present_units(builder(), specialisation, Scalar::U32))) {}

private:
    Value named(Value mask) {
        if (!mask.is_constant) kernel().value_names.try_emplace(mask.id(), "plane_units");
        return mask;
    }

    Term vote(Value holds) {
        return term(callees_.call(builder(), {"plane_mask"}, {active_, holds}, {Scalar::U32})[0]);
    }

    void rewrite(const Op& op) override {
        switch (op.code) {
        case Opcode::SyncPlane: callees_.call(builder(), {"sync_plane"}, {active_}, {}); return;
        case Opcode::PlaneMask:
            return bind(op.result(),
                        (asks_who_is_active(op) ? term(active_) : vote(operand(op, 0))).cast(Scalar::U64));
        case Opcode::PlaneShuffle:
            return bind(op.results,
                        callees_.call(builder(), {typed("plane_shuffle", op.result().scalar())},
                                      {active_, operand(op, 0), operand(op, 1)}, types_of(op.results)));
        default: break;
        }
        if (!divergence_.splits(op) || !contains(op, needs_whole_plane)) return copy(op);
        const Value outer = active_;
        if (op.code == Opcode::If)
            branch(op);
        else
            loop(op);
        active_ = outer;
    }

    void branch(const Op& op) {
        const Term taking = vote(operand(op, 0));
        const Value others = term(active_) ^ taking;
        active_ = named(taking);
        Region then = rewrite_region(op.regions[0]);
        active_ = named(others);
        Region otherwise = rewrite_region(op.regions[1]);
        bind(op.results, builder().if_(operand(op, 0), std::move(then), std::move(otherwise)));
    }

    void loop(const Op& op) {
        const Region& body = op.regions[0];
        Op fresh = header_of(op);
        fresh.operands = mapped(op.operands);
        fresh.operands.push_back(active_);
        Values arguments = builder().open(types_of(fresh.operands));
        active_ = named(arguments.back());
        arguments.pop_back();
        bind(body.arguments, arguments);
        for (const Op& inner : body.ops) {
            if (inner.code == Opcode::BreakIf && divergence_.splits(inner))
                active_ = named(vote(!operand(inner, 0)));
            rewrite(inner);
        }
        Values yields = mapped(body.yields);
        yields.push_back(active_);
        fresh.regions.push_back(builder().close(std::move(yields)));
        bind(op.results, builder().append(std::move(fresh), types_of(op.results)));
    }

    Callees& callees_;
    Divergence divergence_;
    Value active_;
};

} // namespace

void settle_plane_masks(Kernel& kernel, const Specialisation& specialisation) {
    if (!contains(kernel.body, asks_who_is_active)) return;
    const Divergence divergence(kernel, specialisation);
    std::unordered_set<u32> settled;
    const std::function<void(const Region&)> search = [&](const Region& region) {
        for (const Op& op : region.ops) {
            if (asks_who_is_active(op)) settled.insert(op.result().id());
            if (!op.regions.empty() && !divergence.splits(op)) std::ranges::for_each(op.regions, search);
        }
    };
    search(kernel.body);
    replace_ops(
        kernel, [&](const Op& op) { return asks_who_is_active(op) && settled.contains(op.result().id()); },
        [&](Builder& builder, const Op&, const std::vector<Term>&) {
            return present_units(builder, specialisation, Scalar::U64);
        });
}

void track_plane_masks(Kernel& kernel, const Specialisation& specialisation, Callees& callees) {
    if (!contains(kernel.body, needs_whole_plane)) return;
    Divergence divergence(kernel, specialisation);
    MaskTracker(kernel, specialisation, callees, std::move(divergence)).run();
}

} // namespace cuberef::gpu
