#include "passes/lower_planes.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

class Plane {
public:
    Plane(Builder& builder, u32 width)
        : builder_(builder), width_(width), lane_(builder, builder.builtin(Builtin::UnitPosPlane)),
          bits_(width > 32 ? Scalar::U64 : Scalar::U32) {}

    Value lower(Opcode code, const std::vector<Term>& x) const {
        switch (code) {
        case Opcode::PlaneBroadcast: return shuffle(x[0], x[1]);
        case Opcode::PlaneShuffleXor: return shuffle(x[0], lane_ ^ x[1]);
        case Opcode::PlaneShuffleUp: return shuffle(x[0], below(wrapped(x[1])));
        case Opcode::PlaneShuffleDown: {
            const Term source = lane_ + wrapped(x[1]);
            return shuffle(x[0], select(source < width_, source, lane_));
        }
        case Opcode::PlaneBallot: {
            const Term mask = x[0].apply(Opcode::PlaneMask);
            const Value none = constant(Scalar::U32, 0);
            return builder_.apply(Opcode::MakeLine,
                                  {mask.cast(Scalar::U32), (mask >> 32).cast(Scalar::U32), none, none});
        }
        case Opcode::PlaneElect: return equal(earlier(active()), 0);
        case Opcode::PlaneAll: return !any(!x[0]);
        case Opcode::PlaneAny: return any(x[0]);
        case Opcode::PlaneSum: return reduce(Opcode::Add, x[0]);
        case Opcode::PlaneProd: return reduce(Opcode::Mul, x[0]);
        case Opcode::PlaneMin: return reduce(Opcode::Min, x[0]);
        case Opcode::PlaneMax: return reduce(Opcode::Max, x[0]);
        case Opcode::PlaneInclusiveSum: return scan(Opcode::Add, x[0], std::nullopt);
        case Opcode::PlaneExclusiveSum: return scan(Opcode::Add, x[0], 0);
        case Opcode::PlaneInclusiveProd: return scan(Opcode::Mul, x[0], std::nullopt);
        default: return scan(Opcode::Mul, x[0], 1);
        }
    }

private:
    static Term shuffle(Term value, Term source) { return value.apply(Opcode::PlaneShuffle, source); }
    Term mask(u64 bits) const { return lane_.like(constant(bits_, bits)); }
    Term active() const { return lane_.like(boolean(true)).apply(Opcode::PlaneMask).cast(bits_); }
    Term earlier(Term units) const { return units & ((mask(1) << lane_) - 1); }
    /// NVIDIA's cards read five bits of a distance, however few lanes take part.
    Term wrapped(Term distance) const { return distance & (std::max(width_, 32U) - 1); }
    Term below(Term distance) const { return select(lane_ >= distance, lane_ - distance, lane_); }
    Term count(u32 value) const { return lane_.like(value); }

    Term any(Term condition) const {
        Values lanes;
        for (u32 i = 0; i < condition.value().type.lanes; ++i)
            lanes.push_back(unequal(condition.apply(Opcode::Extract, count(i)).apply(Opcode::PlaneMask), 0));
        return lane_.like(builder_.apply(Opcode::MakeLine, lanes));
    }

    /// The xor butterfly. Under divergence, all active units of the partner's group hold the same partial
    /// result, so any of them can stand in for the partner.
    Term reduce(Opcode combine, Term value) const {
        const Term present = active();
        const auto whole = [&] {
            Term sum = value;
            for (u32 distance = 1; distance < width_; distance *= 2)
                sum = sum.apply(combine, shuffle(sum, lane_ ^ distance));
            return sum;
        };
        const auto partial = [&] {
            Term sum = value;
            for (u32 distance = 1; distance < width_; distance *= 2) {
                const Term group =
                    present & (mask((u64{1} << distance) - 1) << ((lane_ ^ distance) & ~(distance - 1)));
                const Term empty = equal(group, 0);
                const Term other = shuffle(sum, select(empty, lane_, last_of(group)));
                sum = select(empty, sum, sum.apply(combine, other));
            }
            return sum;
        };
        return branch(equal(present, ~u64{0} >> (64 - width_)), whole, partial);
    }

    /// The highest set bit's number, and all ones for none.
    Term last_of(Term units) const { return bit_width(bits_) - 1 - units.apply(Opcode::LeadingZeros); }

    /// Doubling over the active units in order. With an `identity` the scan is exclusive.
    Term scan(Opcode combine, Term value, std::optional<double> identity) const {
        const Term present = active();
        const auto step = [&](Term sum, Term has_source, Term source) {
            return select(has_source, shuffle(sum, source).apply(combine, sum), sum);
        };
        const auto finish = [&](Term sum, Term has_source, Term source) {
            return identity ? select(has_source, shuffle(sum, source), *identity) : sum;
        };
        const auto without_gaps = [&] {
            Term sum = value;
            for (u32 distance = 1; distance < width_; distance *= 2)
                sum = step(sum, lane_ >= distance, below(count(distance)));
            return finish(sum, lane_ >= 1, below(count(1)));
        };
        const auto with_gaps = [&] {
            const Term previous = last_of(earlier(present));
            Term sum = value;
            Term link = previous;
            for (u32 distance = 1; distance < width_; distance *= 2) {
                const Term source = min(link, lane_);
                sum = step(sum, link < lane_, source);
                link = shuffle(link, source);
            }
            return finish(sum, previous < lane_, min(previous, lane_));
        };
        return branch(equal(present & (present + 1), 0), without_gaps, with_gaps);
    }

    Builder& builder_;
    u32 width_;
    Term lane_;
    /// The narrowest type with a bit for each unit.
    Scalar bits_;
};

} // namespace

void lower_planes(Kernel& kernel, u32 plane) {
    replace_ops(
        kernel, [](const Op& op) { return is_plane_op(op.code) && info(op.code).tier == Tier::Lowered; },
        [&](Builder& builder, const Op& op, const std::vector<Term>& operands) {
            return Plane(builder, plane).lower(op.code, operands);
        });
}

} // namespace cuberef::passes
