#pragma once

#include "ir/typing.hpp"
#include "passes/counted_loop.hpp"
#include "passes/rewriter.hpp"

#include <algorithm>

namespace cuberef::passes {

/// Whether the counted exit is the loop's only one, comes before anything that acts, and the step is
/// constant.
inline bool is_plain(const Op& loop, const CountedLoop& counted) {
    const std::vector<Op>& ops = loop.regions[0].ops;
    return counted.step.is_constant && std::ranges::count(ops, Opcode::BreakIf, &Op::code) == 1 &&
           std::all_of(ops.data(), counted.exit, [](const Op& op) { return is_pure(op.code); });
}

/// The base of passes that rebuild plain loops from copies of their iterations.
class LoopCopier : public Rewriter {
public:
    using Rewriter::Rewriter;

protected:
    /// Emits what comes before the exit, and gives the exit's operands.
    Values up_to_exit(const Op& loop, const Values& carried) { return iterate(loop, carried, true); }
    /// Emits an iteration that is known not to leave, and gives the next arguments.
    Values iteration(const Op& loop, const Values& carried) { return iterate(loop, carried, false); }

    /// Emits a loop of `rounds` times `copies` iterations, which all units take together. Gives the arguments
    /// after them.
    Values in_rounds(const Op& loop, const CountedLoop& counted, u32 rounds, u32 copies) {
        Values initial = mapped(loop.operands);
        const Term start = term(initial[counted.place]);
        initial[counted.place] = constant(Scalar::U32, 0);
        const auto counting = [&](Values values, Term round) {
            values[counted.place] = start + round.cast(start.scalar()) * (counted.step.bits() * copies);
            return values;
        };
        const Values arguments = builder().open(types_of(initial));
        const Term round = term(arguments[counted.place]);
        builder().break_if(round >= rounds, arguments);
        Values next = counting(arguments, round);
        for (u32 copy = 0; copy < copies; ++copy)
            next = iteration(loop, next);
        next[counted.place] = round + 1;
        Op fresh = header_of(loop);
        // `#[unroll]` on a count that only this pass knows must not run into the limit on ops.
        fresh.unroll = false;
        fresh.operands = initial;
        fresh.regions.push_back(builder().close(next));
        builder().set_location(loop.location);
        const Values results = builder().append(std::move(fresh), types_of(initial));
        return counting(results, round.like(rounds));
    }

private:
    Values iterate(const Op& loop, const Values& carried, bool stops_at_exit) {
        const Region& body = loop.regions[0];
        bind(body.arguments, carried);
        for (const Op& op : body.ops) {
            builder().set_location(op.location);
            if (op.code != Opcode::BreakIf)
                rewrite(op);
            else if (stops_at_exit)
                return mapped(op.operands);
        }
        return mapped(body.yields);
    }
};

} // namespace cuberef::passes
