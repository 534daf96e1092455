#include "passes/apply_ranges.hpp"

#include "passes/range.hpp"

#include <algorithm>
#include <set>

namespace cuberef::passes {
namespace {

using namespace ir;

/// Ranges hold for the units that are active at each point, so conditions narrow them for a while.
class RangeWalker {
public:
    RangeWalker(const Kernel& kernel, u32 units)
        : kernel_(kernel), units_(units), defined_by_(definitions(kernel)), ranges_(kernel.value_count) {}

    void visit(Region& region, std::optional<std::pair<Value, bool>> assumption = {}) {
        const std::size_t narrowed = undo_.size();
        const std::size_t proved = proofs_.size();
        if (assumption) assume(assumption->first, assumption->second);
        for (Op& op : region.ops)
            visit(op);
        for (; undo_.size() > narrowed; undo_.pop_back())
            ranges_[undo_.back().first] = undo_.back().second;
        for (; proofs_.size() > proved; proofs_.pop_back())
            inside_.erase(proofs_.back());
    }

private:
    /// An index, a buffer, and the size of the type in which the index is below the buffer's length.
    using Proof = std::tuple<u32, u32, unsigned>;

    Range range(Value value) const {
        if (value.is_constant) return {value.bits(), value.bits()};
        return {ranges_[value.id()].low, std::min(ranges_[value.id()].high, value_mask(value.scalar()))};
    }

    const Op* made_by(Value value, Opcode code) const {
        const Op* op = value.is_constant ? nullptr : defined_by_[value.id()];
        return op && op->code == code ? op : nullptr;
    }

    void visit(Op& op) {
        for (Value& operand : op.operands)
            if (const Range known = range(operand); known.low == known.high)
                operand = constant(operand.scalar(), known.low);

        if (is_arithmetic(op.code)) {
            std::array<Range, 3> operands;
            std::ranges::transform(op.operands, operands.begin(),
                                   [&](Value operand) { return range(operand); });
            ranges_[op.result().id()] = range_of(op, std::span(operands).first(op.operands.size()));
        } else if (op.code == Opcode::Builtin && op.builtin() == Builtin::UnitPos) {
            ranges_[op.result().id()] = {0, units_ - 1};
        } else if (is_access(op.code)) {
            op.guarded = op.guarded && !is_inside(op);
            if (!is_signed(op.type.scalar))
                for (const Value lane : op.results)
                    ranges_[lane.id()] = Range::all(op.type.scalar);
        } else if (op.code == Opcode::If) {
            visit(op.regions[0], std::pair(op.operands[0], true));
            visit(op.regions[1], std::pair(op.operands[0], false));
        } else if (op.code == Opcode::Loop) {
            bound_counters(op);
            visit(op.regions[0]);
        } else if (op.code == Opcode::BreakIf) {
            assume(op.operands[0], false);
        }
    }

    bool is_inside(const Op& access) const {
        const Memory& memory = kernel_.memories[access.target];
        const Value index = access.operands[0];
        if (memory.space != Space::Global) return range(index).high < memory.bytes() / access.type.bytes();
        return !index.is_constant && inside_.contains({index.id(), access.target, access.type.bytes()});
    }

    /// Bounds the carried values that only ever halve, or count up to a constant without wrapping.
    void bound_counters(const Op& loop) {
        const Region& body = loop.regions[0];
        for (std::size_t i = 0; i < body.arguments.size(); ++i) {
            const Value counter = body.arguments[i];
            const Range start = range(loop.operands[i]);
            if (!is_integer(counter.scalar()) || !start.is_plain(counter.scalar())) continue;
            const Op* halved = made_by(body.yields[i], Opcode::Shr);
            if (halved && halved->operands[0] == counter) ranges_[counter.id()] = {0, start.high};

            const Op* raised = made_by(body.yields[i], Opcode::Add);
            if (!raised || raised->operands[0] != counter || !raised->operands[1].is_constant) continue;
            const u64 largest = Range::largest(counter.scalar());
            const u64 step = raised->operands[1].bits();
            for (const Op& exit : body.ops) {
                const Op* test =
                    exit.code == Opcode::BreakIf ? made_by(exit.operands[0], Opcode::Le) : nullptr;
                if (test && test->operands[1] == counter && test->operands[0].is_constant &&
                    step <= largest && test->operands[0].bits() <= largest - step)
                    ranges_[counter.id()] = {start.low, largest};
            }
        }
    }

    void narrow(Value value, u64 low, u64 high) {
        const Range known = range(value);
        const Range tighter{std::max(known.low, low), std::min(known.high, high)};
        if (value.is_constant || tighter.low > tighter.high) return;
        undo_.emplace_back(value.id(), known);
        ranges_[value.id()] = tighter;
    }

    void assume(Value condition, bool holds, unsigned depth = 0) {
        constexpr unsigned deepest = 8;
        if (condition.is_constant || depth > deepest) return;
        const Op& op = *defined_by_[condition.id()];
        if (op.code == Opcode::Not) assume(op.operands[0], !holds, depth + 1);
        if (op.code == (holds ? Opcode::And : Opcode::Or))
            for (const Value part : op.operands)
                assume(part, holds, depth + 1);
        if ((op.code == Opcode::Lt || op.code == Opcode::Le) && is_integer(op.operands[0].scalar()))
            assume_order(op.operands[holds ? 0 : 1], op.operands[holds ? 1 : 0],
                         holds == (op.code == Opcode::Lt));
    }

    void assume_order(Value less, Value greater, bool strict) {
        const Scalar type = less.scalar();
        const Range below = range(less);
        const Range above = range(greater);
        const u64 gap = strict ? 1 : 0;
        if (!below.is_plain(type)) return;
        if (above.is_plain(type) && above.high >= gap) narrow(less, 0, above.high - gap);
        narrow(greater, below.low + gap, Range::largest(type));
        const Op* length = made_by(greater, Opcode::Length);
        if (!strict || !length || less.is_constant) return;
        const Proof proof{less.id(), length->target, length->type.bytes()};
        if (inside_.insert(proof).second) proofs_.push_back(proof);
    }

    const Kernel& kernel_;
    u32 units_;
    std::vector<const Op*> defined_by_;
    std::vector<Range> ranges_;
    std::vector<std::pair<u32, Range>> undo_;
    std::set<Proof> inside_;
    std::vector<Proof> proofs_;
};

} // namespace

void apply_ranges(Kernel& kernel, u32 units) {
    RangeWalker(kernel, units).visit(kernel.body);
}

} // namespace cuberef::passes
