#include "passes/shapes.hpp"

#include "passes/shape_algebra.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::passes {
namespace {

using namespace ir;

Shape constant_shape(Value value) {
    if (!is_integer(value.scalar())) return {};
    return {.known_bits = static_cast<u8>(bit_width(value.scalar())), .residue = value.bits()};
}

class Analysis {
public:
    Analysis(const Kernel& kernel, const Specialisation& specialisation, u32 lockstep,
             std::vector<Shape>& shapes)
        : kernel_(kernel), specialisation_(specialisation), all_(std::bit_ceil(specialisation.units()) - 1),
          above_lockstep_(all_ & ~(lockstep - 1)), shapes_(shapes), entered_(shapes.size()) {}

    void visit(const Region& region) {
        for (const Op& op : region.ops) {
            if (op.code == Opcode::If) {
                branch(op);
            } else if (op.code == Opcode::Loop) {
                loop(op);
            } else if (!op.results.empty()) {
                const Shape shape = of_result(op);
                for (const Value result : op.results)
                    shapes_[result.id()] = shape;
            }
        }
    }

private:
    Shape of(Value value) const { return value.is_constant ? constant_shape(value) : shapes_[value.id()]; }

    static Shape changing(Shape shape) {
        shape.changes = true;
        return shape;
    }

    Shape of_result(const Op& op) const {
        const u32 above_plane = all_ & ~(specialisation_.plane - 1);
        if (op.code == Opcode::Builtin) return builtin(op.builtin());
        if (op.code == Opcode::Length) return {};
        if (op.code == Opcode::PlaneMask) return changing({.opaque = above_plane});
        if (op.code == Opcode::PlaneShuffle)
            return changing({.opaque = above_plane | of(op.operands[1]).dependence()});
        if (is_load(op.code)) return load(op);
        if (!is_pure(op.code)) return changing({.opaque = all_});
        std::array<Shape, 3> operands;
        std::ranges::transform(op.operands, operands.begin(), [&](Value operand) { return of(operand); });
        return shape_of(op, std::span(operands).first(op.operands.size()));
    }

    Shape builtin(Builtin which) const {
        if (which != Builtin::UnitPos) return {.changes = which <= Builtin::CubePosZ};
        Shape shape{.known_bits = 32};
        for (unsigned bit = 0; bit < unit_bits; ++bit)
            shape.step[bit] = all_ & (1U << bit);
        return shape;
    }

    Shape load(const Op& op) const {
        const Memory& memory = kernel_.memories[op.target];
        if (memory.space == Space::Local) return changing({.opaque = all_});
        const Shape index = of(op.operands[0]);
        if (may_change(memory, specialisation_))
            return changing({.opaque = index.dependence() | above_lockstep_});
        // An unguarded load is safe only where it stands.
        return {.opaque = index.dependence(),
                .changes = index.changes || (!op.guarded && memory.space != Space::Argument)};
    }

    void branch(const Op& op) {
        visit(op.regions[0]);
        visit(op.regions[1]);
        for (std::size_t i = 0; i < op.results.size(); ++i) {
            const Shape either = join(of(op.regions[0].yields[i]), of(op.regions[1].yields[i]));
            shapes_[op.results[i].id()] = changing(made_opaque(either, of(op.operands[0]).dependence()));
        }
    }

    /// Widens each argument to cover its source, and says whether any grew. What an argument has reached
    /// is kept for the next visit, so that nested loops do not multiply the work.
    bool feed(const Values& arguments, const Values& sources, bool hurry) {
        bool grew = false;
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            Shape& shape = shapes_[arguments[i].id()];
            Shape wider =
                changing(entered_[arguments[i].id()] ? join(shape, of(sources[i])) : of(sources[i]));
            if (hurry && wider.known_bits < shape.known_bits) wider.residue = wider.known_bits = 0;
            entered_[arguments[i].id()] = true;
            grew |= wider != shape;
            shape = wider;
        }
        return grew;
    }

    /// Along a chain of carried values a change moves one link a round, so only counters are followed to the
    /// end.
    void give_up_on_chains(const Region& body) {
        std::unordered_map<u32, Value> stepped_from;
        for (const Op& op : body.ops)
            if (op.code == Opcode::Add && is_integer(op.result().scalar()))
                stepped_from[op.result().id()] = op.operands[0];
        for (std::size_t i = 0; i < body.arguments.size(); ++i)
            if (body.yields[i].is_constant || stepped_from[body.yields[i].id()] != body.arguments[i])
                shapes_[body.arguments[i].id()] = changing({.opaque = all_});
    }

    void loop(const Op& op) {
        // A value that halves would otherwise lose its known bits one round at a time.
        constexpr unsigned patient_rounds = 2;
        constexpr unsigned most_rounds = 12;
        const Region& body = op.regions[0];
        feed(body.arguments, op.operands, false);
        unsigned round = 0;
        do {
            if (round == most_rounds) give_up_on_chains(body);
            visit(body);
        } while (feed(body.arguments, body.yields, ++round > patient_rounds));

        u32 divergence = 0;
        std::vector<std::optional<Shape>> results(op.results.size());
        for (const Op& exit : body.ops) {
            if (exit.code != Opcode::BreakIf) continue;
            divergence |= of(exit.operands[0]).dependence();
            for (std::size_t i = 0; i < results.size(); ++i) {
                const Shape given = of(exit.operands[1 + i]);
                results[i] = join(results[i].value_or(given), given);
            }
        }
        for (std::size_t i = 0; i < results.size(); ++i)
            shapes_[op.results[i].id()] = changing(made_opaque(results[i].value_or(Shape{}), divergence));
    }

    const Kernel& kernel_;
    const Specialisation& specialisation_;
    u32 all_;
    u32 above_lockstep_;
    std::vector<Shape>& shapes_;
    std::vector<bool> entered_;
};

} // namespace

u32 Shape::dependence() const {
    u32 bits = opaque;
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        if (step[bit] != 0) bits |= 1U << bit;
    return bits;
}

i64 Shape::offset(u32 unit) const {
    u64 total = 0;
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        if ((unit >> bit & 1) != 0) total += step[bit];
    return static_cast<i64>(total);
}

std::optional<i64> Shape::stride_over(u32 units) const {
    if (!is_affine_over(units)) return std::nullopt;
    for (unsigned bit = 1; (1U << bit) < units; ++bit)
        if (static_cast<u64>(step[bit]) != static_cast<u64>(step[0]) << bit) return std::nullopt;
    return units > 1 ? step[0] : 0;
}

Shapes::Shapes(const Kernel& kernel, const Specialisation& specialisation, u32 lockstep)
    : shapes_(kernel.value_count) {
    Analysis(kernel, specialisation, lockstep, shapes_).visit(kernel.body);
}

Shape Shapes::operator[](Value value) const {
    return value.is_constant ? constant_shape(value) : shapes_[value.id()];
}

bool may_change(const Memory& memory, const Specialisation& specialisation) {
    return memory.writable || (memory.space == Space::Global && specialisation.aliased);
}

} // namespace cuberef::passes
