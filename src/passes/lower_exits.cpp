#include "passes/lower_exits.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

/// A set of early exits.
using Exits = unsigned;
constexpr Exits breaks = 1, continues = 2, returns = 4;

Exits exit_taken_by(Opcode code) {
    if (code == Opcode::Break) return breaks;
    if (code == Opcode::Continue) return continues;
    return code == Opcode::Return ? returns : 0;
}

class ExitLowering final : public Rewriter {
public:
    explicit ExitLowering(Kernel& kernel) : Rewriter(kernel) {
        if ((record_exits(old_body()) & returns) != 0)
            flags_[returns] = builder().declare("returned", boolean(false));
    }

private:
    Exits record_exits(const Region& region) {
        Exits all = 0;
        for (const Op& op : region.ops) {
            Exits own = exit_taken_by(op.code);
            for (const Region& inner : op.regions)
                own |= record_exits(inner);
            if (op.code == Opcode::Loop || op.code == Opcode::For) own &= returns;
            if (own != 0) exits_[&op] = own;
            all |= own;
        }
        return all;
    }

    Exits exits_of(std::span<const Op> ops) const {
        Exits all = 0;
        for (const Op& op : ops)
            if (const auto found = exits_.find(&op); found != exits_.end()) all |= found->second;
        return all;
    }

    void rewrite_ops(const Region& region) override { sequence(region.ops, false); }

    /// Directly in a loop, a unit can leave at once. Anywhere else it has to skip the rest.
    void sequence(std::span<const Op> ops, bool directly_in_loop) {
        while (!ops.empty()) {
            const Op& op = ops.front();
            Exits taken = exits_of(ops.first(1));
            ops = ops.subspan(1);
            builder().set_location(op.location);
            rewrite(op);
            if (directly_in_loop) taken = leave_loop(taken);
            if (exit_taken_by(op.code) != 0) return;
            if (taken == 0 || ops.empty()) continue;

            const Term goes_on = !any_flag(taken);
            builder().open();
            clear_flags(taken);
            sequence(ops, false);
            builder().if_(goes_on, builder().close());
            if (directly_in_loop) leave_loop(exits_of(ops));
            return;
        }
    }

    /// Returns the exits that units still in the loop may have taken.
    Exits leave_loop(Exits taken) {
        if (const Exits leaving = taken & ~continues; leaving != 0) {
            builder().break_if(any_flag(leaving));
            clear_flags(leaving);
        }
        return taken & continues;
    }

    Term any_flag(Exits which) {
        Term any = term(boolean(false));
        for (const Exits exit : {breaks, continues, returns})
            if ((which & exit) != 0) any = any | term(builder().get(flags_[exit]));
        return any;
    }

    /// Where flags are known to be clear, saying so keeps them from being carried round loops.
    void clear_flags(Exits which) {
        for (const Exits exit : {breaks, continues, returns})
            if ((which & exit) != 0) builder().set(flags_[exit], boolean(false));
    }

    void rewrite(const Op& op) override {
        if (const Exits exit = exit_taken_by(op.code); exit != 0)
            builder().set(flags_[exit], boolean(true));
        else if (op.code == Opcode::For)
            counted_loop(op);
        else if (op.code == Opcode::Switch)
            cases(op);
        else if (op.code == Opcode::Loop && exits_of(op.regions[0].ops) != 0)
            open_loop(op);
        else
            copy(op);
    }

    void loop_body(const Op& loop) {
        const auto outer = flags_;
        const Exits used = exits_of(loop.regions[0].ops);
        if ((used & breaks) != 0) flags_[breaks] = builder().declare("broke", boolean(false));
        if ((used & continues) != 0) flags_[continues] = builder().declare("continued", boolean(false));
        sequence(loop.regions[0].ops, true);
        flags_ = outer;
        builder().set_location(loop.location);
    }

    void open_loop(const Op& op) {
        builder().open();
        loop_body(op);
        builder().loop({}, builder().close(), op.unroll);
    }

    void counted_loop(const Op& op) {
        const u32 counter = builder().declare("counter", operand(op, 0));
        builder().open();
        const Term index = term(builder().get(counter));
        bind(op.regions[0].arguments[0], index);
        builder().break_if(index >= operand(op, 1));
        loop_body(op);
        builder().set(counter, index + operand(op, 2));
        builder().loop({}, builder().close(), op.unroll);
    }

    // The cases exclude each other, so they can stand in a row without nesting.
    void cases(const Op& op) {
        Term matched = term(boolean(false));
        for (std::size_t i = 1; i < op.operands.size(); ++i) {
            const Term matches = equal(operand(op, 0), operand(op, i));
            matched = matched | matches;
            builder().if_(matches, rewrite_region(op.regions[i - 1]));
        }
        const Term unmatched = !matched;
        builder().if_(unmatched, rewrite_region(op.regions.back()));
    }

    std::unordered_map<const Op*, Exits> exits_;
    /// The variable for each exit of the innermost loop, indexed by its bit.
    std::array<u32, returns + 1> flags_{};
};

} // namespace

void lower_exits(Kernel& kernel) {
    ExitLowering(kernel).run();
}

} // namespace cuberef::passes
