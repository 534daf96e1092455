#include "passes/lower_division.hpp"

#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

namespace cuberef::passes {
namespace {

/// Granlund and Montgomery's method: exact for every u32 `n` and every `d` but zero.
Term unsigned_quotient(Term n, Term d) {
    const Term log = 32 - (d - 1).apply(Opcode::LeadingZeros);
    const Term wide = d.cast(Scalar::U64);
    const Term multiplier = ((((wide.like(1) << log) - wide) << 32) / wide).cast(Scalar::U32) + 1;
    const Term first_shift = min(log, 1);
    const Term second_shift = log - first_shift;
    const Term high = n.apply(Opcode::MulHi, multiplier);
    return (high + ((n - high) >> first_shift)) >> second_shift;
}

Term quotient(Term n, Term d) {
    if (!is_signed(n.scalar())) return unsigned_quotient(n, d);
    const Term sign = (n ^ d) >> 31;
    const Term size = abs(d).cast(Scalar::U32);
    return (unsigned_quotient(abs(n).cast(Scalar::U32), size).cast(Scalar::I32) ^ sign) - sign;
}

} // namespace

void lower_division(Kernel& kernel, const Specialisation& specialisation) {
    const auto divides = [](const Op& op) {
        return (op.code == Opcode::Div || op.code == Opcode::Rem) && !op.operands[1].is_constant &&
               is_integer(op.result().scalar()) && size_of(op.result().scalar()) == 4;
    };
    if (!contains(kernel.body, divides)) return;
    const Shapes shapes(kernel, specialisation, 1U << unit_bits);
    replace_ops(
        kernel,
        [&](const Op& op) {
            return divides(op) && shapes[op.operands[1]].is_uniform() && !shapes[op.operands[0]].is_uniform();
        },
        [](Builder&, const Op& op, const std::vector<Term>& x) {
            const Term by_zero = select(equal(x[1], 0), x[1].like(-1), 0);
            const Term whole = quotient(x[0], x[1]);
            return (op.code == Opcode::Div ? whole : x[0] - whole * x[1]) | by_zero;
        });
}

} // namespace cuberef::passes
