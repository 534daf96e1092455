#include "jit/vector_width.hpp"

#include "passes/cooperation.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::jit {
namespace {

using namespace ir;

// Rough cycles for one vector, or as noted for one unit.
constexpr double op_cost = 0.35;
constexpr double access_cost = 1.0;
constexpr double gather_cost_per_unit = 1.9;
/// The longest of a vector's ragged loops, over their mean.
constexpr double ragged_waste = 2.5;
constexpr double assumed_trips = 16;
constexpr u32 narrowest_row = 4;

class CostModel {
public:
    CostModel(const passes::Lowered& lowered, u32 widest)
        : shapes_(lowered.kernel, lowered.specialisation, widest), definitions_(definitions(lowered.kernel)),
          body_(lowered.kernel.body),
          row_(std::max(narrowest_row, 1U << std::countr_zero(lowered.specialisation.dim.x))) {}

    double per_unit(u32 width) const { return cost(body_, width, false) / width; }
    u32 row() const { return row_; }

    bool has_ragged_loop() const {
        return contains(body_, [&](const Op& op) { return is_ragged(op); });
    }

private:
    /// Whether it counts up to an end that each unit has loaded for itself.
    bool is_ragged(const Op& loop) const {
        if (loop.code != Opcode::Loop) return false;
        return std::ranges::any_of(loop.regions[0].ops, [&](const Op& exit) {
            if (exit.code != Opcode::BreakIf || exit.operands[0].is_constant) return false;
            const Op& test = *definitions_[exit.operands[0].id()];
            return test.code == Opcode::Le &&
                   std::ranges::contains(loop.regions[0].arguments, test.operands[1]) &&
                   is_loaded_by_each(test.operands[0]);
        });
    }

    bool is_loaded_by_each(Value value, int depth = 3) const {
        if (shapes_[value].is_affine_over(narrowest_row)) return false;
        const Op& op = *definitions_[value.id()];
        return is_load(op.code) ||
               (depth > 0 && is_pure(op.code) && std::ranges::any_of(op.operands, [&](Value operand) {
                    return is_loaded_by_each(operand, depth - 1);
                }));
    }

    double cost(const Region& region, u32 width, bool in_ragged_loop) const {
        double total = 0;
        for (const Op& op : region.ops) {
            const bool ragged = is_ragged(op);
            double trips = op.code == Opcode::Loop ? assumed_trips : 1;
            if (ragged && width > 1) trips *= ragged_waste;
            for (const Region& inner : op.regions)
                total += trips * cost(inner, width, in_ragged_loop || ragged);
            total += is_access(op.code) ? access_cost : op_cost;
            if (!is_access(op.code)) continue;
            // Other indices that are not affine often turn out to be neighbours at run time.
            const passes::Shape index = shapes_[op.operands[0]];
            if (!index.is_affine_over(width) && (in_ragged_loop || index.is_affine_over(row_)))
                total += gather_cost_per_unit * width;
        }
        return total;
    }

    passes::Shapes shapes_;
    std::vector<const Op*> definitions_;
    const Region& body_;
    u32 row_;
};

} // namespace

u32 choose_width(const passes::Lowered& lowered, const Target& target) {
    const u32 widest = std::min(target.lanes, std::bit_ceil(lowered.specialisation.units()));
    if (lowered.order.planes) return std::min(widest, lowered.specialisation.plane);
    if (contains(lowered.kernel.body, passes::needs_whole_plane)) return widest;

    const CostModel model(lowered, widest);
    u32 best = widest;
    if (model.row() < best && model.per_unit(model.row()) < model.per_unit(best)) best = model.row();
    if (model.has_ragged_loop() && model.per_unit(1) < model.per_unit(best)) best = 1;
    return best;
}

} // namespace cuberef::jit
