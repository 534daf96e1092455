#include "passes/lower_composites.hpp"

#include "passes/rewriter.hpp"

#include <limits>
#include <numbers>

namespace cuberef::passes {
namespace {

using Operands = const std::vector<Term>&;
using Formula = Term (*)(Operands x);

Term as_unsigned(Term a) {
    return a.cast(unsigned_of_size(size_of(a.scalar())));
}

Term mod_floor(Operands x) {
    if (is_float(x[0].scalar())) return x[0] - x[1] * (x[0] / x[1]).apply(Opcode::Floor);
    const Term rest = x[0] % x[1];
    if (!is_signed(rest.scalar())) return rest;
    const Term signs_differ = (rest ^ x[1]) < 0;
    return select(unequal(rest, 0) & signs_differ, rest + x[1], rest);
}

/// `wrapped`, or where it overflowed, the limit on the side of `a`.
Term saturate(Term a, Term wrapped, Term overflow_sign) {
    const Term limit = (a >> (bit_width(a.scalar()) - 1)) ^ (value_mask(a.scalar()) >> 1);
    return select(overflow_sign < 0, limit, wrapped);
}

Term saturating_add(Operands x) {
    if (!is_signed(x[0].scalar())) return x[0] + min(x[1], !x[0]);
    const Term sum = x[0] + x[1];
    const Term flipped = x[0] ^ sum;
    return saturate(x[0], sum, flipped & (x[1] ^ sum));
}

Term saturating_sub(Operands x) {
    if (!is_signed(x[0].scalar())) return x[0] - min(x[0], x[1]);
    const Term difference = x[0] - x[1];
    const Term flipped = x[0] ^ difference;
    return saturate(x[0], difference, flipped & (x[0] ^ x[1]));
}

Term trailing_zeros(Operands x) {
    const Term inverted = !x[0];
    return (inverted & (x[0] - 1)).apply(Opcode::CountOnes);
}

Term find_first_set(Operands x) {
    const Term lowest = x[0] & (0 - x[0]);
    return bit_width(lowest.scalar()) - lowest.apply(Opcode::LeadingZeros);
}

Term reverse_bits(Operands x) {
    Term bits = as_unsigned(x[0]);
    for (unsigned span = 1; span < bit_width(bits.scalar()); span *= 2) {
        const u64 low_halves = ~u64{0} / ((u64{1} << span) + 1);
        const Term raised = (bits & low_halves) << span;
        bits = raised | ((bits >> span) & low_halves);
    }
    return bits.cast(x[0].scalar());
}

Formula formula_for(const Op& op) {
    switch (op.code) {
    case Opcode::Gt: return [](Operands x) { return x[0] > x[1]; };
    case Opcode::Ge: return [](Operands x) { return x[0] >= x[1]; };
    case Opcode::Clamp: return [](Operands x) { return max(min(x[0], x[2]), x[1]); };
    case Opcode::IsNan: return [](Operands x) { return unequal(x[0], x[0]); };
    case Opcode::IsInf:
        return [](Operands x) { return equal(abs(x[0]), std::numeric_limits<double>::infinity()); };
    case Opcode::Recip: return [](Operands x) { return 1 / x[0]; };
    case Opcode::Degrees: return [](Operands x) { return x[0] * (180 / std::numbers::pi); };
    case Opcode::Radians: return [](Operands x) { return x[0] * (std::numbers::pi / 180); };
    case Opcode::ModFloor: return mod_floor;
    case Opcode::SaturatingAdd: return saturating_add;
    case Opcode::SaturatingSub: return saturating_sub;
    case Opcode::TrailingZeros: return trailing_zeros;
    case Opcode::FindFirstSet: return find_first_set;
    case Opcode::ReverseBits: return reverse_bits;
    case Opcode::Fma:
        if (is_float(op.result().scalar())) return nullptr;
        return [](Operands x) { return x[0] * x[1] + x[2]; };
    case Opcode::Rem:
        if (!is_float(op.result().scalar())) return nullptr;
        return [](Operands x) { return x[0].apply(Opcode::Fmod, x[1]); };
    default: return nullptr;
    }
}

} // namespace

void lower_composites(Kernel& kernel) {
    replace_ops(
        kernel, [](const Op& op) { return formula_for(op) != nullptr; },
        [](Builder&, const Op& op, Operands operands) { return formula_for(op)(operands); });
}

} // namespace cuberef::passes
