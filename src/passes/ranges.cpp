#include "passes/ranges.hpp"

#include <algorithm>

namespace cuberef::passes {

using namespace ir;

namespace {

/// How far facts are followed through the ops that make a value.
constexpr unsigned deepest = 8;

Wide steps_to_cover(Wide distance, Wide step) {
    return distance <= 0 ? 0 : (distance + step - 1) / step;
}

} // namespace

/// Takes back what was assumed while it lasted.
class Ranges::Scope {
public:
    explicit Scope(Ranges& owner)
        : owner_(owner), narrowed_(owner.undo_.size()), proved_(owner.proofs_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
        for (auto& undo = owner_.undo_; undo.size() > narrowed_; undo.pop_back())
            owner_.ranges_[undo.back().first.id()] = undo.back().second;
        for (auto& proofs = owner_.proofs_; proofs.size() > proved_; proofs.pop_back())
            owner_.inside_.erase(proofs.back());
    }

private:
    Ranges& owner_;
    std::size_t narrowed_;
    std::size_t proved_;
};

Ranges::Ranges(const Kernel& kernel, u32 units, const std::function<void(Op&, Ranges&)>& visit)
    : kernel_(kernel), units_(units), visitor_(visit), definitions_(ir::definitions(kernel)),
      ranges_(kernel.value_count) {}

Ranges::Table Ranges::walk(Kernel& kernel, u32 units, const std::function<void(Op&, Ranges&)>& visit) {
    Ranges ranges(kernel, units, visit);
    for (Op& op : kernel.body.ops)
        ranges.visit(op);
    return std::move(ranges.ranges_);
}

Range Ranges::known(Value value) const {
    return value.is_constant ? Range::of(value) : ranges_[value.id()].value_or(Range::all(value.scalar()));
}

Range Ranges::computed(const Op& op, const std::function<Range(Value)>& of_operand) const {
    std::array<Range, 3> operands;
    std::ranges::transform(op.operands, operands.begin(), of_operand);
    return range_of(op, std::span(operands).first(op.operands.size()));
}

void Ranges::visit(Op& op) {
    if (visitor_) visitor_(op, *this);
    if (is_arithmetic(op.code)) {
        if (!is_float(op.result().scalar()))
            ranges_[op.result().id()] = computed(op, [&](Value operand) { return known(operand); });
    } else if (op.code == Opcode::Builtin && op.builtin() == Builtin::UnitPos) {
        ranges_[op.result().id()] = Range::between(0, units_ - 1);
    } else if (is_load(op.code) && is_integer(op.type.scalar)) {
        for (const Value lane : op.results)
            ranges_[lane.id()] = Range::all(op.type.scalar);
    } else if (op.code == Opcode::If) {
        branch(op);
    } else if (op.code == Opcode::Loop) {
        loop(op);
    } else if (op.code == Opcode::BreakIf) {
        assume(op.operands[0], false);
    }
}

void Ranges::branch(Op& op) {
    for (const bool taken : {true, false}) {
        const Scope scope(*this);
        Region& side = op.regions[taken ? 0 : 1];
        assume(op.operands[0], taken);
        for (Op& inner : side.ops)
            visit(inner);
        for (std::size_t i = 0; i < op.results.size(); ++i) {
            const Value result = op.results[i];
            if (!is_integer(result.scalar())) continue;
            const Range given = known(side.yields[i]);
            ranges_[result.id()] = taken ? given : joined(known(result), given, result.scalar());
        }
    }
}

std::optional<Range> Ranges::trips(const Op& loop) const {
    const std::optional<CountedLoop> counted = as_counted(loop, definitions_);
    if (!counted) return std::nullopt;
    const Value first = loop.operands[counted->place];
    const Range start = (*this)[first];
    const Range end = (*this)[counted->end];
    const Range step = (*this)[counted->step];
    const Wide last = counted->inclusive ? 0 : 1;
    if (step.low <= 0 || end.high - last + step.high > Range::all(first.scalar()).high) return std::nullopt;
    Range distance = Range::between(end.low - start.high, end.high - start.low);
    // As in `for i in base..base + 16`.
    const auto split = [&](Value value) {
        const Op* offset = made_by(definitions_, value, Opcode::Add);
        if (offset == nullptr || !offset->operands[1].is_constant) return std::pair(value, u64{0});
        return std::pair(offset->operands[0], offset->operands[1].bits());
    };
    if (split(first).first == split(counted->end).first) {
        const Wide apart = sign_extend(first.scalar(), split(counted->end).second - split(first).second);
        if (apart >= 0 && start.high + apart <= Range::all(first.scalar()).high)
            distance = Range::between(apart, apart);
    }
    return Range::between(steps_to_cover(distance.low + 1 - last, step.high),
                          steps_to_cover(distance.high + 1 - last, step.low));
}

/// Bounds the carried values that only ever halve, or that move by steps a bounded number of times. What the
/// loop itself defines has no range yet, so nothing is assumed of it.
void Ranges::loop(Op& op) {
    Region& body = op.regions[0];
    const std::optional<Range> count = trips(op);
    std::vector<Narrowing> at_start;
    std::vector<Narrowing> past_exit;
    for (std::size_t i = 0; i < body.arguments.size(); ++i) {
        const Value carried = body.arguments[i];
        const Scalar type = carried.scalar();
        if (!is_integer(type)) continue;
        const Range start = (*this)[op.operands[i]];
        const Op* halved = made_by(definitions_, body.yields[i], Opcode::Shr);
        if (halved != nullptr && halved->operands[0] == carried && start.low >= 0)
            at_start.emplace_back(carried, Range::between(0, start.high));
        const std::optional<Value> step = step_of(op, i, definitions_);
        if (!count || !step) continue;
        const auto after = [&](Wide most) {
            return sum(known(op.operands[i]), product(Range::between(0, most), known(*step), type), type);
        };
        at_start.emplace_back(carried, after(count->high));
        past_exit.emplace_back(carried, after(std::max<Wide>(count->high - 1, 0)));
    }
    const std::optional<CountedLoop> counted = as_counted(op, definitions_);
    if (counted && count) {
        // It cannot wrap, however many trips that allows.
        const Value counter = body.arguments[counted->place];
        const Range rising =
            Range::between((*this)[op.operands[counted->place]].low, Range::all(counter.scalar()).high);
        for (auto& [carried, range] : at_start)
            if (carried == counter) range = shared(range, rising, counter.scalar());
    }
    for (const auto& [carried, range] : at_start)
        ranges_[carried.id()] = range;

    const Scope scope(*this);
    for (Op& inner : body.ops) {
        visit(inner);
        if (counted && &inner == counted->exit)
            for (const auto& [carried, range] : past_exit)
                narrow(carried, range);
    }
}

/// A value may have been made before the conditions that narrow its operands.
Range Ranges::refined(Value value, unsigned depth) {
    const Op* op = value.is_constant ? nullptr : definitions_[value.id()];
    if (op == nullptr || depth == deepest || !is_arithmetic(op->code) || !is_integer(value.scalar()))
        return known(value);
    if (op->code != Opcode::Select) {
        const Range again = computed(*op, [&](Value operand) { return refined(operand, depth + 1); });
        return shared(again, known(value), value.scalar());
    }
    const auto side = [&](bool taken) {
        const Scope scope(*this);
        assume(op->operands[0], taken);
        return refined(op->operands[taken ? 1 : 2], depth + 1);
    };
    return shared(joined(side(true), side(false), value.scalar()), known(value), value.scalar());
}

bool Ranges::is_inside(const Op& access) {
    const Value index = access.operands[0];
    const Wide length = kernel_.memories[access.target].bytes() / access.type.bytes();
    const auto fits = [&](const Range& range) {
        return range.read_as(unsigned_of_size(size_of(index.scalar()))).high < length;
    };
    if (length > 0 && (fits(known(index)) || fits(refined(index, 0)))) return true;
    return !index.is_constant && inside_.contains({index.id(), access.target, access.type.bytes()});
}

void Ranges::narrow(Value value, const Range& bounds, unsigned depth) {
    if (value.is_constant || bounds.low > bounds.high) return;
    undo_.emplace_back(value, known(value));
    const Range tighter = shared(known(value), bounds, value.scalar());
    ranges_[value.id()] = tighter;
    // Sums are regrouped, so others may be made from the same terms.
    const Op& op = *definitions_[value.id()];
    if (depth == deepest) return;
    if (op.code == Opcode::Add && op.operands[1].is_constant) {
        const Wide back = -Wide{op.operands[1].bits()};
        narrow(op.operands[0], sum(tighter, Range::between(back, back), value.scalar()), depth + 1);
    } else if (op.code == Opcode::Cast && is_integer(op.operands[0].scalar()) &&
               size_of(op.operands[0].scalar()) == size_of(value.scalar())) {
        narrow(op.operands[0], tighter, depth + 1);
    }
}

void Ranges::assume(Value condition, bool holds, unsigned depth) {
    if (condition.is_constant || depth > deepest) return;
    const Op& op = *definitions_[condition.id()];
    const Values& x = op.operands;
    if (op.code == Opcode::Not) assume(x[0], !holds, depth + 1);
    if (op.code == (holds ? Opcode::And : Opcode::Or))
        for (const Value part : x)
            assume(part, holds, depth + 1);
    if (x.size() != 2 || !is_integer(x[0].scalar())) return;
    if (op.code == Opcode::Lt || op.code == Opcode::Le)
        assume_order(x[holds ? 0 : 1], x[holds ? 1 : 0], holds == (op.code == Opcode::Lt));
    if (op.code == (holds ? Opcode::Ne : Opcode::Eq)) assume_unequal(x[0], x[1]);
    if (op.code == (holds ? Opcode::Eq : Opcode::Ne)) narrow(x[0], known(x[1]));
}

void Ranges::assume_order(Value less, Value greater, bool strict) {
    const Range below = (*this)[less];
    const Range above = (*this)[greater];
    const Wide gap = strict ? 1 : 0;
    narrow(less, Range::between(below.low, std::min(below.high, above.high - gap)));
    narrow(greater, Range::between(std::max(above.low, below.low + gap), above.high));
    const Op* length = made_by(definitions_, greater, Opcode::Length);
    if (!strict || length == nullptr || less.is_constant) return;
    const Proof proof{less.id(), length->target, length->type.bytes()};
    if (inside_.insert(proof).second) proofs_.push_back(proof);
}

void Ranges::assume_unequal(Value a, Value b) {
    const Range range = (*this)[a];
    const Range other = (*this)[b];
    if (other.is_single() && other.low == range.low) narrow(a, Range::between(range.low + 1, range.high));
    if (other.is_single() && other.low == range.high) narrow(a, Range::between(range.low, range.high - 1));
}

} // namespace cuberef::passes
