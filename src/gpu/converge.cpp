#include "gpu/converge.hpp"

#include "gpu/library.hpp"
#include "ir/typing.hpp"
#include "passes/cooperation.hpp"
#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace cuberef::gpu {
namespace {

using namespace passes;

class Convergence final : public Rewriter {
public:
    Convergence(Kernel& kernel, const Target& target, Callees& callees, Shapes shapes, std::vector<u32> uses)
        : Rewriter(kernel), target_(target), callees_(callees), shapes_(std::move(shapes)),
          uses_(std::move(uses)) {
        find_meetings(old_body());
    }

private:
    /// A loop in which units wait for the last of them to leave.
    struct Waiting {
        Values results;
        bool tested = false;
    };

    bool find_meetings(const Region& region) {
        bool any = false;
        for (const Op& op : region.ops) {
            bool meets = is_barrier(op) || (!target_.has_warps() && needs_whole_plane(op));
            for (const Region& inner : op.regions)
                meets |= find_meetings(inner);
            if (meets) meetings_.insert(&op);
            any |= meets;
        }
        return any;
    }

    void rewrite_ops(const Region& region) override {
        if (&region == &old_body())
            sequence(region, boolean(true));
        else
            Rewriter::rewrite_ops(region);
    }

    Value both(Value on, Value condition) { return on.is(1) ? condition : (term(on) & condition).value(); }

    Value flag(Value value) {
        if (!value.is_constant) kernel().value_names.try_emplace(value.id(), "active");
        return value;
    }

    /// Gives the units that are still on at the end.
    Value sequence(const Region& region, Value on, Waiting* loop = nullptr) {
        const auto is_special = [&](const Op& op) {
            return meetings_.contains(&op) || op.code == Opcode::BreakIf;
        };
        for (auto next = region.ops.begin(); next != region.ops.end(); ++next) {
            const auto special = std::find_if(next, region.ops.end(), is_special);
            ordinary({next, special}, on);
            next = special;
            if (next == region.ops.end()) break;
            builder().set_location(next->location);
            if (next->code == Opcode::BreakIf && loop != nullptr)
                on = leave(*next, on, *loop);
            else
                meeting(*next, on);
        }
        return on;
    }

    void ordinary(std::span<const Op> ops, Value on) {
        const bool guarded = !on.is(1) && !std::ranges::all_of(ops, is_pure, &Op::code);
        if (guarded) builder().open();
        for (const Op& op : ops) {
            builder().set_location(op.location);
            copy(op);
        }
        if (!guarded) return;
        const Values escaping = used_later(ops);
        Region acts = builder().close(mapped(escaping));
        builder().open();
        Region idles = builder().close(zeros(escaping));
        bind(escaping, builder().if_(on, std::move(acts), std::move(idles)));
    }

    Values used_later(std::span<const Op> ops) const {
        std::unordered_map<u32, u32> inside;
        const auto count = [&](const Op& op) {
            for (const Value value : op.operands)
                if (!value.is_constant) ++inside[value.id()];
            for (const Region& region : op.regions)
                for (const Value value : region.yields)
                    if (!value.is_constant) ++inside[value.id()];
        };
        for (const Op& op : ops) {
            count(op);
            for (const Region& region : op.regions)
                walk(region, count);
        }
        Values escaping;
        for (const Op& op : ops)
            for (const Value result : op.results)
                if (uses_[result.id()] > inside[result.id()]) escaping.push_back(result);
        return escaping;
    }

    static Values zeros(Values like) {
        for (Value& value : like)
            value = constant(value.scalar(), 0);
        return like;
    }

    void meeting(const Op& op, Value on) {
        switch (op.code) {
        case Opcode::If: return on.is(1) && is_uniform(op) ? uniform(op) : branch(op, on);
        case Opcode::Loop: return on.is(1) && is_uniform(op) ? uniform(op) : loop(op, on);
        case Opcode::SyncPlane: return builder().statement(Opcode::SyncCube);
        case Opcode::PlaneMask: return exchange(op, both(on, operand(op, 0)), "plane_mask", {});
        case Opcode::PlaneShuffle: {
            const Term value = operand(op, 0);
            const Term offered = on.is(1) ? value : select(term(on), value, constant(value.scalar(), 0));
            return exchange(op, offered, typed("plane_shuffle", value.scalar()), {operand(op, 1)});
        }
        default: copy(op);
        }
    }

    void exchange(const Op& op, Value offered, std::string name, Values operands) {
        callees_.call(builder(), {typed("publish", offered.scalar())}, {offered}, {});
        bind(op.results,
             callees_.call(builder(), {std::move(name), true}, std::move(operands), types_of(op.results)));
    }

    bool is_uniform(const Op& op) const {
        if (op.code == Opcode::If) return shapes_[op.operands[0]].is_uniform();
        return std::ranges::all_of(op.regions[0].ops, [&](const Op& exit) {
            return exit.code != Opcode::BreakIf || shapes_[exit.operands[0]].is_uniform();
        });
    }

    void uniform(const Op& op) {
        Op fresh = header_of(op);
        fresh.operands = mapped(op.operands);
        for (const Region& region : op.regions) {
            bind(region.arguments, builder().open(types_of(region.arguments)));
            sequence(region, boolean(true));
            fresh.regions.push_back(builder().close(mapped(region.yields)));
        }
        bind(op.results, builder().append(std::move(fresh), types_of(op.results)));
    }

    void branch(const Op& op, Value on) {
        const Term condition = operand(op, 0);
        sequence(op.regions[0], flag(both(on, condition)));
        sequence(op.regions[1], flag(both(on, !condition)));
        for (std::size_t i = 0; i < op.results.size(); ++i)
            bind(op.results[i],
                 select(condition, term(mapped(op.regions[0].yields[i])), mapped(op.regions[1].yields[i])));
    }

    /// It also carries which units are still in it, and the results of those that have left.
    void loop(const Op& op, Value on) {
        const Region& body = op.regions[0];
        const auto carried = [](Values own, Value flag, const Values& results) {
            own.push_back(flag);
            own.insert(own.end(), results.begin(), results.end());
            return own;
        };
        const Values initial = carried(mapped(op.operands), on, zeros(op.results));
        const Values arguments = builder().open(types_of(initial));
        const auto own_end = arguments.begin() + static_cast<std::ptrdiff_t>(body.arguments.size());
        bind(body.arguments, Values(arguments.begin(), own_end));
        Waiting waiting{Values(own_end + 1, arguments.end())};
        const Value remaining = sequence(body, flag(*own_end), &waiting);
        end_if_none(remaining, waiting);
        Region region = builder().close(carried(mapped(body.yields), remaining, waiting.results));
        bind(op.results, builder().loop(initial, std::move(region)));
    }

    Value leave(const Op& exit, Value on, Waiting& loop) {
        const Term leaves = term(both(on, operand(exit, 0)));
        for (std::size_t i = 0; i < loop.results.size(); ++i)
            loop.results[i] = select(leaves, operand(exit, 1 + i), loop.results[i]);
        const Value stays = flag(term(on) & !leaves);
        end_if_none(stays, loop);
        return stays;
    }

    /// Once in each iteration is enough.
    void end_if_none(Value on, Waiting& loop) {
        if (std::exchange(loop.tested, true)) return;
        builder().break_if(!term(any_in_cube(on)), loop.results);
    }

    Value any_in_cube(Value holds) {
        if (target_.is_cuda()) return callees_.call(builder(), {"cube_any"}, {holds}, {Scalar::Bool})[0];
        callees_.call(builder(), {"vote"}, {holds}, {});
        return callees_.call(builder(), {"any_voted", true}, {}, {Scalar::Bool})[0];
    }

    const Target& target_;
    Callees& callees_;
    Shapes shapes_;
    std::vector<u32> uses_;
    /// The ops at which the cube meets, and those that hold one.
    std::unordered_set<const Op*> meetings_;
};

} // namespace

void converge(Kernel& kernel, const Target& target, Callees& callees) {
    Shapes shapes(kernel, target.specialisation, 1);
    std::vector<u32> uses = use_counts(kernel);
    Convergence(kernel, target, callees, std::move(shapes), std::move(uses)).run();
}

} // namespace cuberef::gpu
