#include "passes/canonicalise_nans.hpp"

#include "ir/float_format.hpp"
#include "ir/typing.hpp"
#include "passes/flows.hpp"
#include "passes/rewriter.hpp"
#include "passes/shown_bits.hpp"

#include <algorithm>
#include <unordered_set>

namespace cuberef::passes {
namespace {

using namespace ir;

/// Where a value's NaN, if it holds one, may have come from. Neither: it is canonical, or no NaN.
using Origins = u8;
constexpr Origins computed = 1; ///< Its bits are the engine's whim.
constexpr Origins stored = 2;   ///< Its bits must be kept.

Origins own_origins(const Op& op) {
    if (is_access(op.code) || op.code == Opcode::Reinterpret) return stored;
    if (op.code == Opcode::Canonical || passes_through(op) || !op.regions.empty()) return 0;
    return op.code == Opcode::Cast && !is_float(op.operands[0].scalar()) ? 0 : computed;
}

/// A sum that starts from a loaded value keeps that value's bits only if its loop never runs. Choosing so
/// after the loop saves making it canonical in every iteration. This also drops each `Canonical` that nobody
/// could see.
class Preparation final : public Rewriter {
public:
    Preparation(Kernel& kernel, ShownBits shown, std::vector<const Op*> definitions)
        : Rewriter(kernel), shown_(std::move(shown)), definitions_(std::move(definitions)) {}

    /// Results of loops that are used only if they were computed.
    std::unordered_set<u32> sums;

private:
    void rewrite(const Op& op) override {
        if (op.code == Opcode::Canonical && !shown_.of(op.result()))
            return bind(op.result(), mapped(op.operands[0]));
        std::vector<std::pair<std::size_t, Value>> starts;
        for (std::size_t i = 0; op.code == Opcode::Loop && i < op.results.size(); ++i)
            if (const std::optional<Value> start = start_of_sum(op, i))
                starts.emplace_back(i, mapped(*start));
        if (starts.empty()) return copy(op);

        Op loop = header_of(op);
        loop.operands = mapped(op.operands);
        loop.operands.push_back(boolean(false));
        Region& body = loop.regions.emplace_back(rewrite_region(op.regions[0]));
        body.arguments.push_back({kernel().value_count++, Scalar::Bool, false});
        body.yields.push_back(boolean(true));
        for (Op& exit : body.ops)
            if (exit.code == Opcode::BreakIf) exit.operands.push_back(body.arguments.back());
        Types types = types_of(op.results);
        types.emplace_back(Scalar::Bool);
        builder().set_location(op.location);
        Values results = builder().append(std::move(loop), types);
        const Term has_run = term(results.back());
        results.pop_back();
        for (const auto& [i, start] : starts) {
            sums.insert(results[i].id());
            results[i] = select(has_run, term(results[i]), start);
        }
        bind(op.results, results);
    }

    /// If every exit gives one argument for this result, and each iteration computes that anew: its first
    /// value.
    std::optional<Value> start_of_sum(const Op& loop, std::size_t result) const {
        if (!shown_.of(loop.results[result])) return std::nullopt;
        const Region& body = loop.regions[0];
        std::optional<Value> given;
        for (const Op& exit : body.ops) {
            if (exit.code != Opcode::BreakIf) continue;
            if (given.value_or(exit.operands[1 + result]) != exit.operands[1 + result]) return std::nullopt;
            given = exit.operands[1 + result];
        }
        const std::size_t place = std::ranges::find(body.arguments, given) - body.arguments.begin();
        if (place == body.arguments.size() || loop.operands[place].is_constant ||
            body.yields[place].is_constant || own_origins(*definitions_[body.yields[place].id()]) != computed)
            return std::nullopt;
        return loop.operands[place];
    }

    ShownBits shown_;
    std::vector<const Op*> definitions_;
};

class NanTracker {
public:
    NanTracker(Kernel& kernel, std::unordered_set<u32> sums)
        : kernel_(kernel), shown_(kernel), sums_(std::move(sums)), origins_(kernel.value_count),
          sources_(kernel.value_count), destinations_(kernel.value_count), exact_(kernel.value_count) {
        walk(kernel.body, [&](const Op& op) { connect(op); });
        walk(kernel.body, [&](const Op& op) { seed(op); });
        walk(kernel.body, [&](const Op& op) {
            if (shown_.by(op)) demand(op.operands);
        });
    }

    void insert(Region& region, const Values& receivers, const Values& loop_results) {
        std::vector<Op> ops;
        Location location = kernel_.location;
        const auto settle = [&](Value& value) {
            if (origins(value) != computed) return;
            const Value canonical{kernel_.value_count++, value.type, false};
            ops.push_back({.code = Opcode::Canonical,
                           .location = location,
                           .operands = {value},
                           .results = {canonical}});
            value = canonical;
        };
        const auto settle_flows = [&](Values& sources, const Values& destinations) {
            for (std::size_t i = 0; i < destinations.size(); ++i)
                if (exact_[destinations[i].id()]) settle(sources[sources.size() - destinations.size() + i]);
        };
        for (Op& op : region.ops) {
            location = op.location;
            if (shown_.by(op) || (passes_through(op) && exact_[op.result().id()]))
                for (Value& operand : op.operands)
                    settle(operand);
            if (op.code == Opcode::BreakIf) settle_flows(op.operands, loop_results);
            for (Region& inner : op.regions) {
                if (op.code == Opcode::Loop) settle_flows(op.operands, inner.arguments);
                insert(inner, op.code == Opcode::Loop ? inner.arguments : op.results, op.results);
            }
            ops.push_back(std::move(op));
        }
        settle_flows(region.yields, receivers);
        region.ops = std::move(ops);
    }

private:
    Origins origins(Value value) const {
        if (!is_float(value.scalar())) return 0;
        if (!value.is_constant) return origins_[value.id()];
        const FloatFormat format = float_format(value.scalar());
        return (value.bits() & ~format.sign_bit()) > format.infinity() && !value.is(format.canonical_nan())
                   ? stored
                   : 0;
    }

    void connect(const Op& op) {
        const auto link = [&](Value source, Value destination) {
            if (!is_float(source.scalar()) || sums_.contains(destination.id())) return;
            sources_[destination.id()].push_back(source);
            if (!source.is_constant) destinations_[source.id()].push_back(destination);
        };
        for_each_flow(op, link);
        if (passes_through(op))
            for (const Value operand : op.operands)
                link(operand, op.result());
    }

    void seed(const Op& op) {
        const auto from_constants = [&](Value destination) {
            for (const Value source : sources_[destination.id()])
                if (source.is_constant) spread(destination, origins(source));
        };
        for (const Value result : op.results) {
            if (is_float(result.scalar()))
                spread(result, sums_.contains(result.id()) ? computed : own_origins(op));
            from_constants(result);
        }
        for (const Region& region : op.regions)
            for (const Value argument : region.arguments)
                from_constants(argument);
    }

    void spread(Value first, Origins added) {
        for (Values pending{first}; !pending.empty();) {
            const u32 id = pending.back().id();
            pending.pop_back();
            if ((origins_[id] & added) == added) continue;
            origins_[id] |= added;
            pending.insert(pending.end(), destinations_[id].begin(), destinations_[id].end());
        }
    }

    /// A value of both origins cannot be made canonical afterwards, so its sources must be.
    void demand(Values pending) {
        while (!pending.empty()) {
            const Value value = pending.back();
            pending.pop_back();
            if (origins(value) != (computed | stored) || exact_[value.id()]) continue;
            exact_[value.id()] = true;
            pending.insert(pending.end(), sources_[value.id()].begin(), sources_[value.id()].end());
        }
    }

    Kernel& kernel_;
    ShownBits shown_;
    std::unordered_set<u32> sums_;
    std::vector<Origins> origins_;
    std::vector<Values> sources_;
    std::vector<Values> destinations_;
    /// The merges whose sources are made canonical on the way in.
    std::vector<bool> exact_;
};

} // namespace

void canonicalise_nans(Kernel& kernel) {
    std::unordered_set<u32> sums;
    if (contains(kernel.body,
                 [](const Op& op) { return op.code == Opcode::Loop || op.code == Opcode::Canonical; })) {
        Preparation preparation(kernel, ShownBits(kernel), definitions(kernel));
        preparation.run();
        sums = std::move(preparation.sums);
    }
    NanTracker(kernel, std::move(sums)).insert(kernel.body, {}, {});
}

} // namespace cuberef::passes
