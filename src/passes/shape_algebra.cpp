#include "passes/shape_algebra.hpp"

#include <algorithm>
#include <bit>

namespace cuberef::passes {
namespace {

using namespace ir;
using Wide = __int128_t;

u64 low_bits(unsigned count) {
    return count >= 64 ? ~u64{0} : (u64{1} << count) - 1;
}
unsigned trailing_zeros(u64 bits) {
    return std::countr_zero(bits);
}

void keep_known(Shape& shape, unsigned bits) {
    shape.known_bits = static_cast<u8>(std::min<unsigned>(shape.known_bits, bits));
    shape.residue &= low_bits(shape.known_bits);
}

Shape reduced_to(Shape shape, Scalar type) {
    for (i64& step : shape.step)
        step = sign_extend(type, step);
    keep_known(shape, bit_width(type));
    return shape;
}

Shape unknown(u32 dependence) {
    return {.opaque = dependence};
}

/// How many low bits are zero in every unit.
unsigned alignment(const Shape& shape) {
    const Shape flat = made_opaque(shape, shape.dependence());
    return std::min<unsigned>(flat.known_bits, trailing_zeros(flat.residue));
}

Shape scaled(Shape shape, u64 factor) {
    for (i64& step : shape.step)
        step = static_cast<i64>(step * factor);
    shape.known_bits = static_cast<u8>(std::min(64U, shape.known_bits + trailing_zeros(factor)));
    shape.residue *= factor;
    return shape;
}

Shape sum(Shape a, Shape b) {
    a = made_opaque(a, b.opaque);
    b = made_opaque(b, a.opaque);
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        a.step[bit] = static_cast<i64>(static_cast<u64>(a.step[bit]) + b.step[bit]);
    a.residue += b.residue;
    keep_known(a, b.known_bits);
    return a;
}

Shape plus(Shape shape, u64 amount) {
    shape.residue = (shape.residue + amount) & low_bits(shape.known_bits);
    return shape;
}

/// The unit bits whose steps are not multiples of 2^`place`.
u32 steps_below(const Shape& shape, unsigned place) {
    u32 bits = 0;
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        if ((shape.step[bit] & low_bits(place)) != 0) bits |= 1U << bit;
    return bits;
}

/// Whether those steps never carry into, or borrow from, the value's bits from `place` up.
bool is_confined(const Shape& shape, unsigned place) {
    if (place > shape.known_bits) return false;
    const u32 bits = steps_below(shape, place);
    Wide least = shape.residue & low_bits(place);
    Wide most = least;
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        if ((bits >> bit & 1) != 0) (shape.step[bit] < 0 ? least : most) += shape.step[bit];
    return least >= 0 && most <= Wide{low_bits(place)};
}

/// The highest place up to `limit` below which the shape is confined.
unsigned split_place(const Shape& shape, unsigned limit) {
    unsigned place = std::min<unsigned>(limit, shape.known_bits);
    while (!is_confined(shape, place))
        --place;
    return place;
}

/// The unit bits that the value's bits from `limit` up depend on.
u32 dependence_above(const Shape& shape, unsigned limit) {
    return shape.dependence() & ~steps_below(shape, split_place(shape, limit));
}

/// Whether the value is known outright in each unit, and its top bit is clear.
bool is_small(const Shape& shape, Scalar type) {
    const unsigned top = bit_width(type) - 1;
    return shape.known_bits > top && shape.residue >> top == 0 && is_confined(shape, top) &&
           steps_below(shape, top) == (shape.dependence() & ~shape.opaque);
}

/// For a division that rounds down.
Shape quotient(Shape shape, u64 divisor, Scalar type) {
    const unsigned place = trailing_zeros(divisor);
    if (!std::has_single_bit(divisor) || !is_confined(shape, place))
        return unknown(dependence_above(shape, place));
    const bool small = is_small(shape, type);
    const u32 dropped = steps_below(shape, place);
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        if ((dropped >> bit & 1) != 0) shape.step[bit] = 0;
    // Steps that could wrap the value do not survive the shift.
    if (!small)
        shape = made_opaque(shape, shape.dependence() &
                                       ~steps_below(shape, split_place(shape, bit_width(type) - 1)));
    for (i64& step : shape.step)
        step >>= place;
    shape.residue >>= place;
    if (!small) shape.known_bits = static_cast<u8>(shape.known_bits - place);
    return shape;
}

Shape remainder(Shape shape, u64 divisor) {
    const unsigned limit = trailing_zeros(divisor);
    const bool masks = std::has_single_bit(divisor);
    if (masks)
        for (i64& step : shape.step)
            if ((step & (divisor - 1)) == 0) step = 0;
    const unsigned place = split_place(shape, limit);
    shape = made_opaque(shape, shape.dependence() & ~steps_below(shape, place));
    keep_known(shape, place);
    if (masks && place == limit) {
        shape.opaque = 0;
        shape.known_bits = 64;
    }
    return shape;
}

/// Keeps only the steps that each flip one known bit of the value, a different one each.
Shape as_digits(Shape shape) {
    u64 taken = 0;
    for (unsigned bit = 0; bit < unit_bits; ++bit) {
        const i64 step = shape.step[bit];
        if (step == 0) continue;
        const u64 digit = step < 0 ? 0 - static_cast<u64>(step) : step;
        const bool flips = std::has_single_bit(digit) && (digit & low_bits(shape.known_bits) & ~taken) != 0 &&
                           ((shape.residue & digit) != 0) == (step < 0);
        if (!flips) return as_digits(made_opaque(shape, 1U << bit));
        taken |= digit;
    }
    return shape;
}

Shape bitwise(Opcode code, Shape shape, u64 mask) {
    shape = as_digits(shape);
    for (i64& step : shape.step) {
        const bool hit = (mask >> (trailing_zeros(step) & 63) & 1) != 0;
        if (code == Opcode::Xor && hit) step = static_cast<i64>(0 - static_cast<u64>(step));
        if (code == (hit ? Opcode::Or : Opcode::And)) step = 0;
    }
    if (code == Opcode::And) {
        shape.residue &= mask;
        if (mask > low_bits(shape.known_bits)) return shape;
        shape.opaque = 0;
        shape.known_bits = 64;
        return shape;
    }
    shape.residue = code == Opcode::Or ? shape.residue | mask : shape.residue ^ mask;
    return shape;
}

/// `a < b` ignores the bits of a below b's alignment, and as `!(b < a + 1)`, likewise for b.
Shape less(const Shape& a, const Shape& b, Scalar type) {
    const unsigned top = bit_width(type) - 1;
    const u32 by_a = dependence_above(a, std::min(top, alignment(b))) | b.dependence();
    const u32 by_b = dependence_above(b, std::min(top, alignment(plus(a, 1)))) | a.dependence();
    return unknown(by_a & by_b);
}

Shape widened_shape(Shape shape, Scalar from) {
    if (is_small(shape, from)) {
        shape.known_bits = 64;
        return shape;
    }
    return made_opaque(shape,
                       shape.dependence() & ~steps_below(shape, split_place(shape, bit_width(from) - 1)));
}

/// For integer operands, where more can be said than which bits the result depends on.
std::optional<Shape> integer_shape(const Op& op, const Shape& a, const Shape& b) {
    const Scalar type = op.operands[0].scalar();
    const Value right = op.operands.back();
    const u64 amount = right.bits();
    switch (op.code) {
    case Opcode::Add: return sum(a, b);
    case Opcode::Sub: return sum(a, scaled(b, ~u64{0}));
    case Opcode::Neg: return scaled(a, ~u64{0});
    case Opcode::Not: return plus(scaled(a, ~u64{0}), ~u64{0});
    case Opcode::Mul:
        if (right.is_constant) return scaled(a, amount);
        return Shape{.opaque = a.dependence() | b.dependence(),
                     .known_bits = static_cast<u8>(std::min(64U, alignment(a) + alignment(b)))};
    case Opcode::Shr:
        if (!right.is_constant || amount >= bit_width(type)) break;
        return quotient(a, u64{1} << amount, type);
    case Opcode::Div:
    case Opcode::Rem:
        if (!right.is_constant || amount == 0 ||
            (is_signed(type) && !(is_small(a, type) && is_small(b, type))))
            break;
        return op.code == Opcode::Div ? quotient(a, amount, type) : remainder(a, amount);
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
        if (!right.is_constant) break;
        if (op.code == Opcode::And && std::has_single_bit(amount + 1) && amount != value_mask(type))
            return remainder(a, amount + 1);
        return bitwise(op.code, a, amount);
    case Opcode::Lt: return less(a, b, type);
    case Opcode::Le: return less(b, a, type);
    case Opcode::Cast:
        if (!is_integer(op.result().scalar())) break;
        return size_of(op.result().scalar()) > size_of(type) ? widened_shape(a, type) : a;
    default: break;
    }
    return std::nullopt;
}

} // namespace

Shape made_opaque(Shape shape, u32 bits) {
    for (unsigned bit = 0; bit < unit_bits; ++bit) {
        if ((bits >> bit & 1) == 0) continue;
        keep_known(shape, trailing_zeros(shape.step[bit]));
        shape.step[bit] = 0;
    }
    shape.opaque |= bits;
    return shape;
}

Shape join(const Shape& a, const Shape& b) {
    u32 differing = a.opaque | b.opaque;
    for (unsigned bit = 0; bit < unit_bits; ++bit)
        if (a.step[bit] != b.step[bit]) differing |= 1U << bit;
    Shape both = made_opaque(a, differing);
    const Shape other = made_opaque(b, differing);
    keep_known(both, std::min<unsigned>(other.known_bits, trailing_zeros(both.residue ^ other.residue)));
    both.changes |= b.changes;
    return both;
}

Shape shape_of(const Op& op, std::span<const Shape> operands) {
    std::optional<Shape> precise;
    if (op.code == Opcode::Select)
        precise = made_opaque(join(operands[1], operands[2]), operands[0].dependence());
    else if (is_integer(op.operands[0].scalar()))
        precise = integer_shape(op, operands.front(), operands.back());

    Shape shape = precise ? reduced_to(*precise, op.result().scalar()) : Shape{};
    shape.changes = false;
    for (const Shape& operand : operands) {
        if (!precise) shape.opaque |= operand.dependence();
        shape.changes |= operand.changes;
    }
    return shape;
}

} // namespace cuberef::passes
