#include "passes/resumable.hpp"

#include "passes/loops.hpp"

#include <algorithm>

namespace cuberef::passes {

Resumable::Resumable(Kernel& kernel)
    : Rewriter(kernel), place_(builder().declare("place", constant(Scalar::U32, 0))) {}

void Resumable::rewrite_ops(const Region& region) {
    if (&region != &old_body()) return Rewriter::rewrite_ops(region);
    prepare(region);
    builder().open();
    sequence(region, {});
    builder().set_location(kernel().location);
    end_round();
    builder().loop({}, builder().close());
}

void Resumable::pause(Value on_arrival, Value stay) {
    const Term here = place().like(next_stop_++);
    const Term resumes = equal(place(), here);
    const Term stops = select(resumes, stay, running() & on_arrival);
    const Term goes_on = select(resumes, 0, place());
    set_place(select(stops, here + stopped, goes_on));
}

u32 Resumable::stops_inside(const Op& op) {
    if (op.regions.empty()) return 0;
    if (const auto found = inner_stops_.find(&op); found != inner_stops_.end()) return found->second;
    u32 count = 0;
    for (const Region& region : op.regions)
        count += stops_in(region);
    return inner_stops_[&op] = count;
}

u32 Resumable::stops_in(const Op& op) {
    return stops_inside(op) + (has_stop(op) ? 1 : 0);
}

u32 Resumable::stops_in(const Region& region) {
    u32 count = 0;
    for (const Op& op : region.ops)
        count += stops_in(op);
    return count;
}

/// Computes ahead of the loop what needs no state, which keeps its shape, and gives the rest variables.
void Resumable::prepare(const Region& region) {
    const auto is_known = [&](Value value) { return value.is_constant || !variables_.contains(value.id()); };
    declare(region.arguments);
    for (const Op& op : region.ops) {
        if (is_pure(op.code) && std::ranges::all_of(op.operands, is_known)) {
            copy(op);
            computed_.insert(&op);
            continue;
        }
        if (stops_in(op) > 0)
            for (const Region& inner : op.regions)
                prepare(inner);
        declare(op.results);
    }
}

void Resumable::declare(const Values& values) {
    for (const Value value : values)
        variables_[value.id()] = builder().declare("kept", constant(value.scalar(), 0));
}

void Resumable::recall(const Values& values) {
    for (const Value value : values)
        if (!value.is_constant && variables_.contains(value.id()))
            bind(value, builder().get(variables_[value.id()]));
}

void Resumable::keep(const Values& destinations, const Values& values) {
    for (std::size_t i = 0; i < values.size(); ++i)
        builder().set(variables_.at(destinations[i].id()), values[i]);
}

void Resumable::move_if(Term condition, const Values& sources, const Values& destinations) {
    recall(sources);
    when(condition, [&] { keep(destinations, mapped(sources)); });
}

Term Resumable::condition_of(const Op& op) {
    recall(op.operands);
    return operand(op, 0);
}

void Resumable::sequence(const Region& region, const Values& loop_results) {
    const auto interrupts = [&](const Op& op) { return op.code == Opcode::BreakIf || stops_in(op) > 0; };
    for (auto op = region.ops.begin(); op != region.ops.end(); ++op) {
        const auto end = std::find_if(op, region.ops.end(), interrupts);
        if (end != op) when(running(), [&] { straight({op, end}); });
        op = end;
        if (op == region.ops.end()) break;
        builder().set_location(op->location);
        if (op->code == Opcode::BreakIf) {
            const Term leaves = running() & condition_of(*op);
            move_if(leaves, {op->operands.begin() + 1, op->operands.end()}, loop_results);
            builder().break_if(leaves);
        } else if (op->code == Opcode::If) {
            branch(*op);
        } else if (op->code == Opcode::Loop) {
            loop(*op);
        }
        builder().set_location(op->location);
        if (has_stop(*op)) stop(*op);
    }
}

void Resumable::straight(std::span<const Op> ops) {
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

void Resumable::branch(const Op& op) {
    const Term condition = condition_of(op);
    const u32 in_then = stops_in(op.regions[0]);
    const std::array takes{
        select(running(), condition, resumes_in(next_stop_, in_then)),
        select(running(), !condition, resumes_in(next_stop_ + in_then, stops_in(op.regions[1])))};
    for (std::size_t side = 0; side < 2; ++side) {
        when(takes[side], [&] {
            sequence(op.regions[side], {});
            move_if(running(), op.regions[side].yields, op.results);
        });
    }
}

void Resumable::loop(const Op& op) {
    const Region& body = op.regions[0];
    move_if(running(), op.operands, body.arguments);
    when(running() | resumes_in(next_stop_, stops_in(body)), [&] {
        builder().open();
        sequence(body, op.results);
        builder().break_if(!running());
        recall(body.yields);
        keep(body.arguments, mapped(body.yields));
        builder().set_location(op.location);
        builder().loop({}, builder().close());
    });
}

} // namespace cuberef::passes
