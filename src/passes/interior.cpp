#include "passes/interior.hpp"

#include "passes/cooperation.hpp"
#include "passes/cse.hpp"
#include "passes/fold.hpp"
#include "passes/hoist.hpp"
#include "passes/ranges.hpp"
#include "passes/remove_dead_code.hpp"
#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

/// An assumption is made if at most one group in this many is expected to break it.
constexpr Wide rarity = 8;
/// Beyond this, a second copy costs too much compile time.
constexpr std::size_t most_ops = 2000;

/// In every active unit of a group, the value is `base` plus one of `offsets`.
struct Span {
    Value base;
    Range offsets;

    Wide length() const { return offsets.high - offsets.low; }
};

/// What an op comes to in the interior.
struct Outcome {
    enum { Given, Operand, Remainder } kind;
    /// The result; the operand's position; or the multiple to subtract.
    Value value;
};

/// Emits the test ahead of both versions.
class Versioning final : public Rewriter {
public:
    Versioning(Kernel& kernel, Ranges::Table ranges, u32 units)
        : Rewriter(kernel), ranges_(std::move(ranges)), units_(units) {}

private:
    void rewrite_ops(const Region& region) override {
        if (&region != &old_body()) return Rewriter::rewrite_ops(region);
        walk(region, [&](const Op& op) { follow(op); });
        std::array<Region, 2> versions;
        for (Region& version : versions) {
            builder().open();
            Rewriter::rewrite_ops(region);
            version = builder().close();
            outcomes_.clear();
        }
        builder().if_(is_clear_, std::move(versions[0]), std::move(versions[1]));
    }

    void rewrite(const Op& op) override {
        const auto found = outcomes_.find(&op);
        if (found == outcomes_.end()) return copy(op);
        const auto [kind, value] = found->second;
        if (kind == Outcome::Remainder) return bind(op.result(), operand(op, 0) - value);
        bind(op.result(), kind == Outcome::Given ? value : mapped(op.operands[value.bits()]));
    }

    Range range(Value value) const { return ranges_[value.id()].value_or(Range::all(value.scalar())); }

    Span span(Value value) const {
        if (value.is_constant) return {value, {}};
        const auto found = spans_.find(value.id());
        return found != spans_.end() ? found->second : Span{constant(value.scalar(), 0), range(value)};
    }

    void follow(const Op& op) {
        if (!is_pure(op.code) || is_float(op.result().scalar()) ||
            std::ranges::any_of(op.operands, [](Value operand) { return is_float(operand.scalar()); }))
            return;
        builder().set_location(op.location);
        if (const std::optional<Span> found = span_of(op)) spans_.emplace(op.result().id(), *found);
    }

    std::optional<Span> span_of(const Op& op) {
        const Scalar type = op.result().scalar();
        if (op.code == Opcode::Builtin && op.builtin() == Builtin::UnitPos) {
            if (units_ <= interior_group) return std::nullopt;
            return Span{term(builder().builtin(Builtin::UnitPos)) & ~(interior_group - 1),
                        Range::between(0, interior_group - 1)};
        }
        Values bases;
        std::array<Range, 3> offsets;
        for (const Value operand : op.operands) {
            offsets[bases.size()] = span(operand).offsets;
            bases.push_back(span(operand).base);
        }
        const auto on_bases = [&] { return emit_like(op, bases).front(); };
        if (std::ranges::all_of(offsets, [](const Range& r) { return r.low == 0 && r.high == 0; }))
            return Span{on_bases(), {}};
        if (op.code == Opcode::Select && bases[0].is_constant && offsets[0].high == 0)
            return span(op.operands[bases[0].is(0) ? 2 : 1]);
        if (std::ranges::all_of(bases, &Value::is_constant)) return std::nullopt;

        const Value last = op.operands.back();
        if (op.code == Opcode::Mul && last.is_constant) offsets[1] = Range::of(last);
        if (op.code == Opcode::Add || op.code == Opcode::Sub ||
            (op.code == Opcode::Mul && last.is_constant) ||
            (op.code == Opcode::Cast && bit_width(type) == bit_width(last.scalar())))
            return Span{on_bases(), range_of(op, std::span(offsets).first(bases.size()))};
        if (bases.size() != 2 || !is_integer(last.scalar())) return std::nullopt;
        if (op.code == Opcode::Div || op.code == Opcode::Rem) return one_quotient(op);
        return one_side(op);
    }

    /// Assumes that the span does not wrap, and gives its ends.
    std::pair<Term, Term> ends(const Span& within) {
        const Term least = term(within.base) + static_cast<u64>(within.offsets.low);
        const Term most = term(within.base) + static_cast<u64>(within.offsets.high);
        assume(least <= most);
        return {least, most};
    }

    void assume(Term condition) { is_clear_ = condition & is_clear_; }

    std::optional<Span> one_quotient(const Op& op) {
        const Span dividend = span(op.operands[0]);
        const Value divisor = op.operands[1];
        if (!divisor.is_constant || (dividend.length() + 1) * rarity > Range::of(divisor).low)
            return std::nullopt;
        const auto [least, most] = ends(dividend);
        const Term quotient = least / divisor;
        const Term multiple = quotient * divisor;
        assume((least >= 0) & (most - multiple < divisor));
        if (op.code == Opcode::Div) {
            outcomes_[&op] = {Outcome::Given, quotient};
            return Span{quotient, {}};
        }
        outcomes_[&op] = {Outcome::Remainder, multiple};
        return Span{term(dividend.base) - multiple, dividend.offsets};
    }

    /// For a comparison, a minimum or a maximum with a constant that lies near one end of the other's range.
    std::optional<Span> one_side(const Op& op) {
        const bool selects = op.code == Opcode::Min || op.code == Opcode::Max;
        const std::size_t moving = op.operands[0].is_constant ? 1 : 0;
        const Value edge = op.operands[1 - moving];
        if (!edge.is_constant || (!selects && op.result().type != Scalar::Bool)) return std::nullopt;
        const Span within = span(op.operands[moving]);
        const Range whole = range(op.operands[moving]);
        const Wide place = Range::of(edge).low;
        const bool below = place - whole.low > whole.high - place;
        const Wide beyond = below ? whole.high - place : place - whole.low;
        const Wide size = whole.high - whole.low;
        // A range as wide as its type says nothing of what is likely.
        if (size >= Range::all(Scalar::I32).high || std::max(beyond, within.length()) * rarity > size)
            return std::nullopt;

        const auto [least, most] = ends(within);
        assume(below ? most < edge : least > edge);
        const bool first_is_less = below == (moving == 0);
        if (selects) {
            const u32 chosen = first_is_less == (op.code == Opcode::Min) ? 0 : 1;
            outcomes_[&op] = {Outcome::Operand, constant(Scalar::U32, chosen)};
            return span(op.operands[chosen]);
        }
        const Value holds = boolean(op.code == Opcode::Ne || (op.code != Opcode::Eq && first_is_less));
        outcomes_[&op] = {Outcome::Given, holds};
        return span(holds);
    }

    Ranges::Table ranges_;
    u32 units_;
    std::unordered_map<u32, Span> spans_;
    std::unordered_map<const Op*, Outcome> outcomes_;
    Value is_clear_ = boolean(true);
};

std::size_t irregular_accesses(const Region& region, const Shapes& shapes, u32 width) {
    std::size_t count = 0;
    walk(region, [&](const Op& op) {
        if (is_access(op.code) && !shapes[op.operands[0]].is_affine_over(width)) ++count;
    });
    return count;
}

} // namespace

void version_interior(Lowered& lowered, u32 width) {
    const Specialisation& specialisation = lowered.specialisation;
    const Region& body = lowered.kernel.body;
    if (lowered.order.planes || lowered.order.cubes || count_ops(body) > most_ops ||
        contains(body, is_barrier))
        return;
    const std::size_t before = irregular_accesses(body, Shapes(lowered.kernel, specialisation, width), width);
    if (before == 0) return;

    Kernel kernel = lowered.kernel;
    Versioning(kernel, Ranges::walk(kernel, specialisation.units()), specialisation.units()).run();
    if (kernel.body.ops.back().operands[0].is_constant) return;
    kernel.body.ops.back().guarded = true;
    fold(kernel);
    hoist(kernel, specialisation);
    cse(kernel, specialisation);
    remove_dead_code(kernel);
    if (kernel.body.ops.empty()) return;
    const Op& choice = kernel.body.ops.back();
    if (choice.code != Opcode::If || !choice.guarded ||
        irregular_accesses(choice.regions[0], Shapes(kernel, specialisation, width), width) >= before)
        return;
    lowered.kernel = std::move(kernel);
}

} // namespace cuberef::passes
