#include "passes/range.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::passes {
namespace {

using namespace ir;
using Wide = __int128_t;

/// Exact bounds reduced to the type, which works when both wrap equally often.
Range wrapped(Wide low, Wide high, Scalar type) {
    if (low >> bit_width(type) != high >> bit_width(type)) return Range::all(type);
    return {static_cast<u64>(low) & value_mask(type), static_cast<u64>(high) & value_mask(type)};
}

u64 fill_below(u64 bits) {
    return bits == 0 ? 0 : ~u64{0} >> std::countl_zero(bits);
}

Range comparison(Opcode code, Range a, Range b) {
    const auto decided = [](bool holds, bool fails) { return Range{holds ? 1U : 0U, fails ? 0U : 1U}; };
    if (code == Opcode::Lt) return decided(a.high < b.low, a.low >= b.high);
    if (code == Opcode::Le) return decided(a.high <= b.low, a.low > b.high);
    const bool apart = a.high < b.low || b.high < a.low;
    return code == Opcode::Eq ? decided(false, apart) : decided(apart, false);
}

} // namespace

Range range_of(const Op& op, std::span<const Range> operands) {
    const Scalar type = op.result().scalar();
    const Scalar from = op.operands.back().scalar();
    const Range all = Range::all(type);
    if (is_float(type) || is_float(from)) return all;
    const Range a = operands.front();
    const Range b = operands.back();
    const bool plain = a.is_plain(from) && b.is_plain(from);
    switch (op.code) {
    case Opcode::Add: return wrapped(Wide{a.low} + b.low, Wide{a.high} + b.high, type);
    case Opcode::Sub: return wrapped(Wide{a.low} - b.high, Wide{a.high} - b.low, type);
    case Opcode::Mul:
        if (std::bit_width(a.high) + std::bit_width(b.high) > 126) return all;
        return wrapped(Wide{a.low} * b.low, Wide{a.high} * b.high, type);
    case Opcode::Div: return plain && b.low > 0 ? Range{a.low / b.high, a.high / b.low} : all;
    case Opcode::Rem: return plain && b.low > 0 ? Range{0, std::min(a.high, b.high - 1)} : all;
    case Opcode::Shr:
        if (!a.is_plain(from)) return all;
        return b.high < bit_width(type) ? Range{a.low >> b.high, a.high >> b.low} : Range{0, a.high};
    case Opcode::And: return {0, std::min(a.high, b.high)};
    case Opcode::Or:
    case Opcode::Xor: return {0, fill_below(a.high | b.high)};
    case Opcode::Min: return plain ? Range{std::min(a.low, b.low), std::min(a.high, b.high)} : all;
    case Opcode::Max:
        if (plain) return {std::max(a.low, b.low), std::max(a.high, b.high)};
        if (!a.is_plain(from) && !b.is_plain(from)) return all;
        return {0, Range::largest(type)};
    case Opcode::CountOnes:
    case Opcode::LeadingZeros: return {0, bit_width(from)};
    case Opcode::Eq:
    case Opcode::Ne:
    case Opcode::Lt:
    case Opcode::Le: return plain ? comparison(op.code, a, b) : all;
    case Opcode::Select: return {std::min(operands[1].low, b.low), std::max(operands[1].high, b.high)};
    case Opcode::Cast:
        if (type == Scalar::Bool || (!plain && size_of(type) > size_of(from))) return all;
        return wrapped(a.low, a.high, type);
    default: return all;
    }
}

} // namespace cuberef::passes
