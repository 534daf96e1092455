#include "passes/range.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace cuberef::passes {
namespace {

using namespace ir;

Wide modulus(Scalar type) {
    return Wide{1} << bit_width(type);
}

Wide magnitude(Wide number) {
    return number < 0 ? -number : number;
}

Wide common_divisor(Wide a, Wide b) {
    while (b != 0)
        a = std::exchange(b, a % b);
    return magnitude(a);
}

/// Moved by whole turns, so that `low` is the first of its kind from `least` on.
Range starting_from(const Range& range, Wide least, Scalar type) {
    const Wide low = least + ((range.low - least) & (modulus(type) - 1));
    return {low, low + (range.high - range.low), range.step};
}

/// Exact bounds, kept near zero so that products of them stay narrow.
Range wrapped(const Range& range, Scalar type) {
    if (range.high - range.low >= modulus(type)) return Range::all(type);
    return starting_from(range, type == Scalar::Bool ? 0 : -modulus(type) / 2, type);
}

Range as_unsigned(const Range& range, Scalar type) {
    return range.read_as(type == Scalar::Bool ? type : unsigned_of_size(size_of(type)));
}

Range negated(const Range& range) {
    return {-range.high, -range.low, range.step};
}

/// For a function that is monotonic in each operand.
template <class Function>
Range at_corners(const Range& a, const Range& b, Function function) {
    const auto [low, high] = std::minmax(
        {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
    return Range::between(low, high);
}

Range remainder(const Range& a, const Range& divisor) {
    if (a.low < 0) return Range::between(1 - divisor.high, divisor.high - 1);
    if (divisor.is_single() && a.low / divisor.low == a.high / divisor.low)
        return {a.low % divisor.low, a.high % divisor.low, a.step};
    return Range::between(0, std::min(a.high, divisor.high - 1));
}

Range bitwise(Opcode code, const Range& a, const Range& b) {
    if (code != Opcode::And)
        return Range::between(code == Opcode::Or ? std::max(a.low, b.low) : 0,
                              (Wide{1} << std::bit_width(static_cast<u64>(a.high | b.high))) - 1);
    if (b.is_single() && (b.low & (b.low + 1)) == 0)
        return remainder(a, Range::between(b.low + 1, b.low + 1));
    return Range::between(0, std::min(a.high, b.high));
}

Range comparison(Opcode code, const Range& a, const Range& b) {
    const auto decided = [](bool holds, bool fails) { return Range::between(holds ? 1 : 0, fails ? 0 : 1); };
    if (code == Opcode::Lt) return decided(a.high < b.low, a.low >= b.high);
    if (code == Opcode::Le) return decided(a.high <= b.low, a.low > b.high);
    const bool apart = a.high < b.low || b.high < a.low;
    return code == Opcode::Eq ? decided(false, apart) : decided(apart, false);
}

} // namespace

Range Range::all(Scalar type) {
    const Wide least = is_integer(type) && is_signed(type) ? -modulus(type) / 2 : 0;
    return between(least, least + (is_integer(type) || type == Scalar::Bool ? modulus(type) - 1 : ~u64{0}));
}

Range Range::of(Value constant) {
    return between(constant.bits(), constant.bits()).read_as(constant.scalar());
}

Range Range::read_as(Scalar type) const {
    const Range whole = all(type);
    if (is_float(type)) return whole;
    const Range moved = starting_from(*this, whole.low, type);
    return moved.high <= whole.high ? moved : whole;
}

bool Range::holds(u64 bits, Scalar type) const {
    const Wide distance = (bits - low) & (modulus(type) - 1);
    return distance <= high - low && (step == 0 || distance % step == 0);
}

Range sum(const Range& a, const Range& b, Scalar type) {
    return wrapped({a.low + b.low, a.high + b.high, common_divisor(a.step, b.step)}, type);
}

Range product(const Range& a, const Range& b, Scalar type) {
    const Range x = wrapped(a, type);
    const Range y = wrapped(b, type);
    const auto size = [](const Range& range) {
        return std::max(magnitude(range.low), magnitude(range.high));
    };
    if (size(x) > 0 && size(y) > (Wide{1} << 120) / size(x)) return Range::all(type);
    Range exact = at_corners(x, y, std::multiplies());
    exact.step = common_divisor(x.step * y.step, common_divisor(x.step * y.low, y.step * x.low));
    return wrapped(exact, type);
}

Range joined(const Range& a, const Range& b, Scalar type) {
    const Range x = wrapped(a, type);
    const Range y = wrapped(b, type);
    return wrapped({std::min(x.low, y.low), std::max(x.high, y.high),
                    common_divisor(x.low - y.low, common_divisor(x.step, y.step))},
                   type);
}

Range shared(const Range& a, const Range& b, Scalar type) {
    const Range later = starting_from(b, a.low, type);
    const Wide earlier_high = later.high - modulus(type);
    const bool meets_start = earlier_high >= a.low;
    const bool meets_end = later.low <= a.high;
    // They overlap in two pieces, or in none.
    if (meets_start == meets_end) return a.high - a.low <= b.high - b.low ? a : b;
    if (a.is_single()) return a;
    const Wide from = meets_end ? (later.low - a.low + a.step - 1) / a.step : 0;
    const Wide to = (std::min(a.high, meets_end ? later.high : earlier_high) - a.low) / a.step;
    return from > to ? a : Range{a.low + from * a.step, a.low + to * a.step, from == to ? 0 : a.step};
}

Range range_of(const Op& op, std::span<const Range> operands) {
    const Scalar type = op.result().scalar();
    const Scalar from = op.operands.back().scalar();
    const Range all = Range::all(type);
    if (is_float(type) || is_float(from)) return all;
    if (op.code == Opcode::Select) return joined(operands[1], operands[2], type);
    const Range a = operands.front().read_as(from);
    const Range b = operands.back().read_as(from);
    const Range count = as_unsigned(b, from);
    switch (op.code) {
    case Opcode::Add: return sum(operands[0], operands[1], type);
    case Opcode::Sub: return sum(operands[0], negated(operands[1]), type);
    case Opcode::Neg: return wrapped(negated(operands[0]), type);
    case Opcode::Not: return sum(negated(operands[0]), Range::between(-1, -1), type);
    case Opcode::Mul: return product(operands[0], operands[1], type);
    case Opcode::Abs: return a.low >= 0 ? a : Range::between(0, std::max(-a.low, a.high));
    case Opcode::Div: return b.low > 0 ? at_corners(a, b, std::divides()) : all;
    case Opcode::Rem: return b.low > 0 ? wrapped(remainder(a, b), type) : all;
    case Opcode::Shl:
        if (count.high >= bit_width(type) - 2) return all;
        return product(operands[0], Range::between(Wide{1} << count.low, Wide{1} << count.high), type);
    case Opcode::Shr:
        return at_corners(a, count, [](Wide x, Wide by) { return x >> std::min<Wide>(by, 64); });
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor: return bitwise(op.code, as_unsigned(operands[0], from), as_unsigned(operands[1], from));
    case Opcode::Min: return Range::between(std::min(a.low, b.low), std::min(a.high, b.high));
    case Opcode::Max: return Range::between(std::max(a.low, b.low), std::max(a.high, b.high));
    case Opcode::CountOnes:
    case Opcode::LeadingZeros: return Range::between(0, bit_width(from));
    case Opcode::Eq:
    case Opcode::Ne:
    case Opcode::Lt:
    case Opcode::Le: return comparison(op.code, a, b);
    case Opcode::Cast:
        if (type == Scalar::Bool) return all;
        return wrapped(bit_width(type) > bit_width(from) ? a : operands[0], type);
    default: return all;
    }
}

} // namespace cuberef::passes
