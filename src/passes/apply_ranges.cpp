#include "passes/apply_ranges.hpp"

#include "passes/ranges.hpp"

#include <bit>

namespace cuberef::passes {
namespace {

using namespace ir;

/// Some tens of milliseconds, for which a request to stop can wait.
constexpr Wide most_ops_unpolled = Wide{1} << 26;

void become(Op& op, Opcode code, Value a, Wide b) {
    op.code = code;
    op.operands = {a, constant(a.scalar(), static_cast<u64>(b))};
}

/// A sum with 0 stands for its operand until it is folded.
void simplify(Op& op, const Ranges& ranges) {
    const Value x = op.operands[0];
    const Range a = ranges[x];
    const Range b = ranges[op.operands.back()];
    if (op.code == Opcode::Min || op.code == Opcode::Max) {
        const bool first_is_less = a.high <= b.low;
        if (first_is_less || b.high <= a.low)
            become(op, Opcode::Add, op.operands[first_is_less == (op.code == Opcode::Min) ? 0 : 1], 0);
        return;
    }
    if (a.low < 0 || !b.is_single() || b.low <= 0) return;
    const Wide divisor = op.code == Opcode::And ? b.low + 1 : b.low;
    const bool is_power = (divisor & (divisor - 1)) == 0;
    if ((op.code == Opcode::Rem || (op.code == Opcode::And && is_power)) &&
        a.low / divisor == a.high / divisor)
        become(op, Opcode::Add, x, -(a.low / divisor * divisor));
    else if (op.code == Opcode::Rem && is_power)
        become(op, Opcode::And, x, divisor - 1);
    else if (op.code == Opcode::Div && is_power)
        become(op, Opcode::Shr, x, std::countr_zero(static_cast<u64>(divisor)));
}

bool ends_soon(const Op& loop, const Ranges& ranges) {
    const std::optional<Range> trips = ranges.trips(loop);
    return trips && !contains(loop.regions[0], [](const Op& op) { return op.code == Opcode::Loop; }) &&
           trips->high * count_ops(loop.regions[0]) <= most_ops_unpolled;
}

} // namespace

void apply_ranges(Kernel& kernel, u32 units) {
    Ranges::walk(kernel, units, [](Op& op, Ranges& ranges) {
        for (Value& operand : op.operands)
            if (const Range known = ranges.known(operand); known.is_single())
                operand = constant(operand.scalar(), static_cast<u64>(known.low));
        if (is_access(op.code)) op.guarded = op.guarded && !ranges.is_inside(op);
        if (op.code == Opcode::Loop) op.guarded = ends_soon(op, ranges);
        if (is_arithmetic(op.code) && op.operands.size() == 2 && is_integer(op.result().scalar()))
            simplify(op, ranges);
    });
}

} // namespace cuberef::passes
