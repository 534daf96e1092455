// Gives each value that may come from unwritten memory an origin (sites.hpp), and each array a shadow that
// holds the origins of its contents. A shadow starts as all ones, like any array: that means unwritten.

#include "check/probes/prober.hpp"

#include "ir/typing.hpp"
#include "passes/flows.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

namespace cuberef::check {
namespace {

constexpr Value sound = constant(Scalar::U32, 0);
constexpr Value unwritten = constant(Scalar::U32, ~0U);

bool has_shadow(const Memory& memory) {
    return memory.space == Space::Shared || memory.space == Space::Local;
}

struct Shadow {
    u32 memory = 0;
    /// The bytes that one entry stands for.
    u32 granule = ~0U;
};

class OriginTracker final : public Prober {
public:
    OriginTracker(Kernel& kernel, Sites& sites, const Plan& plan, u32 old_values)
        : Prober(kernel, sites), plan_(plan), may_be_unsound_(old_values), origins_(old_values, sound) {
        find_unsound_values();
        add_shadows();
    }

private:
    bool is_partly_unwritten(u32 memory) const {
        return memory < sites().parameters && plan_.unwritten[memory];
    }
    bool may_read_unwritten(const Op& op) const {
        return is_access(op.code) && !op.results.empty() &&
               (has_shadow(kernel().memories[op.target]) || is_partly_unwritten(op.target));
    }

    /// So that control flow carries no origins that could only be zero.
    void find_unsound_values() {
        std::vector<std::vector<u32>> users(may_be_unsound_.size());
        const auto flows = [&](Value source, Value destination) {
            if (!source.is_constant) users[source.id()].push_back(destination.id());
        };
        std::vector<u32> pending;
        u32 loads = 0;
        walk(old_body(), [&](const Op& op) {
            passes::for_each_flow(op, flows);
            loads += may_read_unwritten(op) ? 1 : 0;
            for (const Value result : op.results) {
                if (may_read_unwritten(op)) pending.push_back(result.id());
                if (op.regions.empty() && !is_access(op.code))
                    for (const Value value : op.operands)
                        flows(value, result);
            }
        });
        sites().index_bits = 32 - std::bit_width(loads + 1);
        while (!pending.empty()) {
            const u32 id = pending.back();
            pending.pop_back();
            if (may_be_unsound_[id]) continue;
            may_be_unsound_[id] = true;
            pending.insert(pending.end(), users[id].begin(), users[id].end());
        }
    }

    void add_shadows() {
        walk(old_body(), [&](const Op& op) {
            if (!is_access(op.code) || !has_shadow(kernel().memories[op.target])) return;
            u32& granule = shadows_[op.target].granule;
            granule = std::min(granule, size_of(op.type.scalar));
        });
        for (auto& [number, shadow] : shadows_) {
            const Memory& array = kernel().memories[number];
            Memory origins{array.name + " origins", array.space, Scalar::U32, array.bytes() / shadow.granule,
                           true};
            shadow.memory = kernel().memories.size();
            kernel().memories.push_back(std::move(origins));
        }
    }

    Value origin(Value old) const { return old.is_constant ? sound : origins_[old.id()]; }
    Value either(Value a, Value b) {
        if (a == sound || a == b) return b;
        return b == sound ? a : max(term(a), b).value();
    }
    Value any_of(std::span<const Value> old) {
        Value found = sound;
        for (const Value value : old)
            found = either(found, origin(value));
        return found;
    }

    void report(Role role, const Op& op, Value from) {
        if (from != sound) probe_if(unequal(term(from), 0), site(role, op), [&] { return Values{from}; });
    }

    void rewrite(const Op& op) override {
        if (is_access(op.code)) return access(op);
        if (op.code == Opcode::If) return branch(op);
        if (op.code == Opcode::Loop) return loop(op);
        if (op.code == Opcode::BreakIf) return leave(op);
        copy(op);
        if (op.results.size() == 1 && may_be_unsound_[op.result().id()])
            origins_[op.result().id()] = of_result(op);
    }

    Value of_result(const Op& op) {
        const Values& in = op.operands;
        if (op.code == Opcode::Select) {
            const Value chosen = origin(in[1]) == origin(in[2])
                                     ? origin(in[1])
                                     : select(operand(op, 0), term(origin(in[1])), origin(in[2])).value();
            return either(origin(in[0]), chosen);
        }
        if (op.code == Opcode::PlaneShuffle)
            return either(origin(in[1]), term(origin(in[0])).apply(op.code, operand(op, 1)));
        if (op.code == Opcode::PlaneMask) {
            const Term own = term(origin(in[0]));
            const Term unsound = unequal(own, 0).apply(Opcode::PlaneMask);
            return own.apply(Opcode::PlaneShuffle, 63 - unsound.apply(Opcode::LeadingZeros));
        }
        const bool absorbs = op.code == Opcode::And || op.code == Opcode::Or ||
                             (op.code == Opcode::Mul && is_integer(op.result().scalar()));
        return absorbs ? either(unless_absorbed(op, 0), unless_absorbed(op, 1)) : any_of(in);
    }

    /// `x & 0`, `x | !0` and an integer `x * 0` drop x, as a select would.
    Value unless_absorbed(const Op& op, std::size_t side) {
        const Value own = origin(op.operands[side]);
        if (own == sound) return own;
        const Value other = op.operands[1 - side];
        const Term absorbing =
            equal(term(mapped(other)), constant(other.scalar(), op.code == Opcode::Or ? ~u64{0} : 0));
        return select(absorbing & equal(term(origin(other)), 0), term(sound), own);
    }

    // Control flow carries an origin after the values, for each of `destinations` that needs one.

    Values with_origins(const Values& destinations, std::span<const Value> sources) const {
        Values all = mapped(Values(sources.begin(), sources.end()));
        for (std::size_t i = 0; i < destinations.size(); ++i)
            if (may_be_unsound_[destinations[i].id()]) all.push_back(origin(sources[i]));
        return all;
    }
    Types with_origins(const Values& destinations) const {
        Types all = types_of(destinations);
        for (const Value value : destinations)
            if (may_be_unsound_[value.id()]) all.emplace_back(Scalar::U32);
        return all;
    }
    void bind_with_origins(const Values& destinations, const Values& all) {
        std::size_t next = destinations.size();
        for (std::size_t i = 0; i < destinations.size(); ++i) {
            bind(destinations[i], all[i]);
            if (may_be_unsound_[destinations[i].id()]) origins_[destinations[i].id()] = all[next++];
        }
    }

    void finish(const Op& op, Op fresh) {
        builder().set_location(op.location);
        bind_with_origins(op.results, builder().append(std::move(fresh), with_origins(op.results)));
    }

    /// A fault that only an unsound value causes is not a second finding.
    bool reports_fault(const Op& branch) const {
        const std::vector<Op>& then = branch.regions[0].ops;
        return !then.empty() && then.back().code == Opcode::Probe &&
               is_plain_fault(sites().probes[then.back().target].role);
    }

    void branch(const Op& op) {
        Op fresh = passes::header_of(op);
        Term condition = operand(op, 0);
        if (!reports_fault(op))
            report(Role::UnwrittenTested, op, origin(op.operands[0]));
        else if (origin(op.operands[0]) != sound)
            condition = condition & equal(term(origin(op.operands[0])), 0);
        fresh.operands = {condition};
        for (const Region& side : op.regions) {
            builder().open();
            rewrite_ops(side);
            fresh.regions.push_back(builder().close(with_origins(op.results, side.yields)));
        }
        finish(op, std::move(fresh));
    }

    void loop(const Op& op) {
        const Region& body = op.regions[0];
        Op fresh = passes::header_of(op);
        fresh.operands = with_origins(body.arguments, op.operands);
        bind_with_origins(body.arguments, builder().open(with_origins(body.arguments)));
        loops_.push_back(&op);
        rewrite_ops(body);
        loops_.pop_back();
        fresh.regions.push_back(builder().close(with_origins(body.arguments, body.yields)));
        finish(op, std::move(fresh));
    }

    void leave(const Op& op) {
        report(Role::UnwrittenTested, op, origin(op.operands[0]));
        builder().break_if(operand(op, 0),
                           with_origins(loops_.back()->results, std::span(op.operands).subspan(1)));
    }

    void access(const Op& op) {
        const bool is_buffer = op.target < sites().parameters;
        if (as_written(op.target)) report(Role::UnwrittenIndex, op, origin(op.operands[0]));
        if (is_buffer && writes(op.code))
            report(Role::UnwrittenStored, op, any_of(std::span(op.operands).subspan(1)));
        if (may_read_unwritten(op)) read_origins(op, is_buffer ? ask_buffer(op) : load_shadow(op));
        copy(op);
        if (!writes(op.code)) return;
        const bool replaces = op.results.empty() || op.code == Opcode::AtomicSwap;
        if (shadows_.contains(op.target)) {
            replaces ? store_shadow(op) : taint_shadow(op);
        } else if (is_partly_unwritten(op.target) && replaces) {
            probe(site(Role::MarkWritten, op), {operand(op, 0)});
        } else if (is_partly_unwritten(op.target)) {
            report(Role::UnwrittenUpdated, op, std::exchange(origins_[op.result().id()], sound));
        }
    }

    /// `found` has, for each lane, the origin of what the memory holds.
    void read_origins(const Op& op, const Values& found) {
        const Memory& memory = kernel().memories[op.target];
        Term index = operand(op, 0);
        if (memory.is_parameter() || memory.bytes() > sites().largest_index())
            index = min(index, sites().largest_index());
        sites().loads.push_back(site(Role::Access, op));
        sites().loads.back().declares = memory.space == Space::Local && !as_written(op.target);
        const Term here = index.cast(Scalar::U32) + (sites().loads.size() << sites().index_bits);
        for (std::size_t lane = 0; lane < found.size(); ++lane)
            origins_[op.results[lane].id()] = select(equal(term(found[lane]), unwritten), here, found[lane]);
    }

    Values ask_buffer(const Op& op) {
        const Term lanes = term(probe(site(Role::AskWritten, op), {operand(op, 0)}, {Scalar::U64})[0]);
        Values found;
        for (u32 lane = 0; lane < op.type.lanes; ++lane)
            found.push_back(0 - ((lanes >> lane).cast(Scalar::U32) & 1));
        return found;
    }

    /// Calls `visit` with accesses to the shadow that cover the op's lanes in order, and the entries to a
    /// lane.
    void for_each_piece(const Op& op, Opcode code, const std::function<void(Op, u32)>& visit) {
        const Shadow& shadow = shadows_.at(op.target);
        const u32 entries = size_of(op.type.scalar) / shadow.granule;
        const u32 pieces = entries * op.type.lanes <= max_line_lanes ? 1 : op.type.lanes;
        for (u32 piece = 0; piece < pieces; ++piece) {
            Term index = operand(op, 0);
            if (pieces > 1)
                index = min(index, kernel().memories[op.target].bytes() / op.type.bytes()) * pieces + piece;
            visit({.code = code,
                   .type = {Scalar::U32, entries * op.type.lanes / pieces},
                   .guarded = true,
                   .target = shadow.memory,
                   .operands = {index}},
                  entries);
        }
    }

    Values load_shadow(const Op& op) {
        Values found;
        for_each_piece(op, Opcode::LoadLanes, [&](Op load, u32 entries) {
            const Values all = builder().append(std::move(load));
            for (std::size_t i = 0; i < all.size(); ++i) {
                if (i % entries == 0) found.push_back(sound);
                found.back() = either(found.back(), all[i]);
            }
        });
        return found;
    }

    void store_shadow(const Op& op) {
        std::size_t next = 1;
        for_each_piece(op, Opcode::StoreLanes, [&](Op store, u32 entries) {
            while (store.operands.size() <= store.type.lanes)
                store.operands.insert(store.operands.end(), entries, origin(op.operands[next++]));
            builder().append(std::move(store));
        });
    }

    /// An atomic update leaves a cell as unsound as it was, or as its operand.
    void taint_shadow(const Op& op) {
        const Value from = any_of(std::span(op.operands).subspan(1));
        if (from == sound) return;
        const Term unsound = unequal(term(from), 0);
        builder().open();
        for_each_piece(op, Opcode::StoreLanes, [&](Op store, u32 entries) {
            store.operands.insert(store.operands.end(), entries, from);
            builder().append(std::move(store));
        });
        builder().if_(unsound, builder().close());
    }

    const Plan& plan_;
    /// Both by the old value's number.
    std::vector<bool> may_be_unsound_;
    Values origins_;
    std::map<u32, Shadow> shadows_;
    std::vector<const Op*> loops_;
};

} // namespace

void track_origins(Kernel& kernel, Sites& sites, const Plan& plan) {
    OriginTracker(kernel, sites, plan, kernel.value_count).run();
}

} // namespace cuberef::check
