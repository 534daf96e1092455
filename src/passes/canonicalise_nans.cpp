#include "passes/canonicalise_nans.hpp"

#include "ir/float_format.hpp"
#include "passes/flows.hpp"

namespace cuberef::passes {
namespace {

using namespace ir;

/// Where a value's NaN, if it holds one, may have come from. Neither: it is canonical, or no NaN.
using Origins = u8;
constexpr Origins computed = 1; ///< Its bits are the engine's whim.
constexpr Origins stored = 2;   ///< Its bits must be kept.

bool passes_through(const Op& op) {
    return op.code == Opcode::Select || op.code == Opcode::PlaneShuffle;
}

bool shows_bits(const Op& op) {
    return is_store(op.code) || is_atomic(op.code) || (op.code == Opcode::Reinterpret && !op.guarded);
}

Origins own_origins(const Op& op) {
    if (is_access(op.code) || op.code == Opcode::Reinterpret) return stored;
    if (op.code == Opcode::Canonical || passes_through(op) || !op.regions.empty()) return 0;
    return op.code == Opcode::Cast && !is_float(op.operands[0].scalar()) ? 0 : computed;
}

class NanTracker {
public:
    explicit NanTracker(Kernel& kernel)
        : kernel_(kernel), origins_(kernel.value_count), sources_(kernel.value_count),
          destinations_(kernel.value_count), exact_(kernel.value_count) {
        walk(kernel.body, [&](const Op& op) { connect(op); });
        walk(kernel.body, [&](const Op& op) { seed(op); });
        walk(kernel.body, [&](const Op& op) {
            if (shows_bits(op)) demand(op.operands);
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
            if (shows_bits(op) || (passes_through(op) && exact_[op.result().id()]))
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
            if (!is_float(source.scalar())) return;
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
            if (is_float(result.scalar())) spread(result, own_origins(op));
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
    std::vector<Origins> origins_;
    std::vector<Values> sources_;
    std::vector<Values> destinations_;
    /// The merges whose sources are made canonical on the way in.
    std::vector<bool> exact_;
};

} // namespace

void canonicalise_nans(Kernel& kernel) {
    NanTracker(kernel).insert(kernel.body, {}, {});
}

} // namespace cuberef::passes
