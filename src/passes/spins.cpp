#include "passes/spins.hpp"

#include "ir/typing.hpp"
#include "passes/cooperation.hpp"
#include "passes/flows.hpp"
#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace cuberef::passes {
namespace {

bool writes(const Op& op) {
    return is_store(op.code) || (is_atomic(op.code) && op.code != Opcode::AtomicLoad);
}

class SpinFinder {
public:
    SpinFinder(const Kernel& kernel, const Specialisation& specialisation)
        : kernel_(kernel), specialisation_(specialisation) {}

    Spins find() {
        Spins spins;
        std::vector<const Op*> polled;
        walk(kernel_.body, [&](const Op& op) {
            if (op.code != Opcode::Loop) return;
            const auto polls = [](const Op& inner) {
                return is_atomic(inner.code) && !inner.results.empty();
            };
            // At a barrier, the other units get their turn anyway.
            if (!contains(op, polls) || holds_barrier(op)) return;
            slice(op);
            if (reads_.empty() || !is_atomic(reads_[0]->code) || always_advances(op)) return;
            Spin& spin = spins[&op] = {reads_, {}};
            for (std::size_t i = 0; i < op.operands.size(); ++i)
                if (is_needed(op.regions[0].arguments[i])) spin.carried.push_back(i);
            polled.insert(polled.end(), reads_.begin(), reads_.end());
        });
        for (auto& [loop, spin] : spins)
            spin.busy = contains(*loop, [&, &own = spin.reads](const Op& op) {
                return !std::ranges::contains(own, &op) && overwrites(op, polled);
            });
        return spins;
    }

private:
    bool is_needed(Value value) const { return !value.is_constant && needed_.contains(value.id()); }
    void need(Value value) {
        if (!value.is_constant) needed_.insert(value.id());
    }

    bool overwrites(const Op& op, const std::vector<const Op*>& reads) const {
        const auto is_buffer = [&](const Op& access) {
            return kernel_.memories[access.target].space == Space::Global;
        };
        return writes(op) && std::ranges::any_of(reads, [&](const Op* read) {
                   if (read->target != op.target)
                       return specialisation_.aliased && is_buffer(op) && is_buffer(*read);
                   const Value written = op.operands[0];
                   return op.type != read->type || !written.is_constant || !read->operands[0].is_constant ||
                          written.bits() == read->operands[0].bits();
               });
    }

    /// Finds the values and reads that decide when units leave `loop`.
    void slice(const Op& loop) {
        needed_.clear();
        reads_.clear();
        for (std::size_t known = ~std::size_t{0}; known != needed_.size() + reads_.size();) {
            known = needed_.size() + reads_.size();
            trace(loop, true);
        }
        std::vector<const Op*> atomics, plain;
        for (const Op* read : reads_)
            (is_atomic(read->code) ? atomics : plain).push_back(read);
        reads_ = std::move(atomics);
        reads_.insert(reads_.end(), plain.begin(), plain.end());
    }

    /// Returns whether `op` matters to the slice.
    bool trace(const Op& op, bool matters) {
        if (std::ranges::any_of(op.results, [&](Value result) { return is_needed(result); })) {
            matters = true;
            if (is_access(op.code) && may_change(kernel_.memories[op.target], specialisation_) &&
                !std::ranges::contains(reads_, &op))
                reads_.push_back(&op);
        }
        for_each_flow(op, [&](Value source, Value destination) {
            if (is_needed(destination)) need(source);
        });
        for (const Region& region : op.regions)
            for (const Op& inner : region.ops | std::views::reverse)
                matters |= trace(inner, false);
        if (!matters && !overwrites(op, reads_)) return false;
        if (op.code == Opcode::Loop) {
            for (const Op& exit : op.regions[0].ops)
                if (exit.code == Opcode::BreakIf) need(exit.operands[0]);
        } else {
            for (const Value operand : op.operands)
                need(operand);
        }
        return true;
    }

    /// Counters, tickets and retries of a compare-and-swap get somewhere without help.
    bool always_advances(const Op& loop) const {
        const Region& body = loop.regions[0];
        const auto is_step = [](Value value) {
            return value.is_constant && is_integer(value.scalar()) && !value.is(0);
        };
        const auto varies = [&](Value value) {
            return std::ranges::contains(body.arguments, value) ||
                   std::ranges::any_of(
                       body.ops, [&](const Op& op) { return std::ranges::contains(op.results, value); });
        };
        return std::ranges::any_of(body.ops, [&](const Op& op) {
            if (op.results.empty() || !is_needed(op.result())) return false;
            if (op.code == Opcode::AtomicCompareSwap) return varies(op.operands[1]);
            if (op.code == Opcode::AtomicAdd || op.code == Opcode::AtomicSub) return is_step(op.operands[1]);
            if ((op.code != Opcode::Add && op.code != Opcode::Sub) || !is_step(op.operands[1])) return false;
            for (std::size_t i = 0; i < body.yields.size(); ++i)
                if (body.yields[i] == op.result() && body.arguments[i] == op.operands[0]) return true;
            return false;
        });
    }

    const Kernel& kernel_;
    const Specialisation& specialisation_;
    std::unordered_set<u32> needed_;
    std::vector<const Op*> reads_;
};

class SpinMarker final : public Rewriter {
public:
    SpinMarker(Kernel& kernel, const Spins& spins) : Rewriter(kernel), spins_(spins) {}

private:
    /// The variables of a spin whose region is being rewritten.
    struct Watch {
        const Spin* spin;
        u32 changed;
        u32 index;
        /// For each read, what each of its lanes gave last time.
        std::unordered_map<const Op*, std::vector<u32>> seen{};
    };

    void rewrite(const Op& op) override {
        if (const auto found = spins_.find(&op); found != spins_.end()) return spin(op, found->second);
        copy(op);
        for (const Watch& watch : watches_)
            if (watch.seen.contains(&op)) note_read(watch, op);
    }

    void note_change(const Watch& watch, Value before, Value after) {
        const auto bits = [&](Value value) {
            return is_float(value.scalar()) ? term(value).reinterpret(unsigned_of_size(value.type.bytes()))
                                            : term(value);
        };
        const Term old = bits(before);
        const Term differs = unequal(old, bits(after));
        builder().set(watch.changed, differs | builder().get(watch.changed));
    }

    void note_read(const Watch& watch, const Op& read) {
        const Values lanes = mapped(read.results);
        for (std::size_t i = 0; i < lanes.size(); ++i) {
            const u32 seen = watch.seen.at(&read)[i];
            note_change(watch, builder().get(seen), lanes[i]);
            builder().set(seen, lanes[i]);
        }
        if (&read == watch.spin->reads[0])
            builder().set(watch.index, min(operand(read, 0), ~u32{0}).cast(Scalar::U32));
    }

    void spin(const Op& loop, const Spin& spin) {
        Watch watch{&spin, builder().declare("changed", boolean(true)),
                    builder().declare("polled", constant(Scalar::U32, 0))};
        for (const Op* read : spin.reads)
            for (const Value lane : read->results)
                watch.seen[read].push_back(builder().declare("seen", constant(lane.scalar(), 0)));

        const Region& body = loop.regions[0];
        Op fresh = header_of(loop);
        fresh.operands = mapped(loop.operands);
        bind(body.arguments, builder().open(types_of(body.arguments)));
        watches_.push_back(watch);
        rewrite_ops(body);
        watches_.pop_back();

        builder().set_location(spin.reads[0]->location);
        for (const std::size_t i : spin.carried)
            note_change(watch, mapped(body.arguments[i]), mapped(body.yields[i]));
        const Term stuck = equal(term(builder().get(watch.changed)).apply(Opcode::PlaneMask), 0);
        builder().append({.code = Opcode::Suspend,
                          .target = spin.reads[0]->target,
                          .operands = {stuck, builder().get(watch.index), boolean(spin.busy)}},
                         {});
        builder().set(watch.changed, boolean(false));
        fresh.regions.push_back(builder().close(mapped(body.yields)));
        builder().set_location(loop.location);
        bind(loop.results, builder().append(std::move(fresh), types_of(loop.results)));
    }

    const Spins& spins_;
    std::vector<Watch> watches_;
};

} // namespace

Spins find_spins(const Kernel& kernel, const Specialisation& specialisation) {
    return SpinFinder(kernel, specialisation).find();
}

void mark_spins(Kernel& kernel, const Spins& spins) {
    SpinMarker(kernel, spins).run();
}

} // namespace cuberef::passes
