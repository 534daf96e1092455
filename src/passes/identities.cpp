#include "passes/identities.hpp"

#include "ir/scalar_meaning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cuberef::passes {

using namespace ir;

namespace {

bool commutes(Opcode code) {
    return code == Opcode::Add || code == Opcode::Mul || code == Opcode::MulHi || code == Opcode::And ||
           code == Opcode::Or || code == Opcode::Xor || code == Opcode::Min || code == Opcode::Max ||
           code == Opcode::Eq || code == Opcode::Ne;
}

} // namespace

Value Identities::emit(Opcode code, Values operands, Scalar result) {
    const auto bits = [&](std::size_t i) { return i < operands.size() ? operands[i].bits() : 0; };
    if (std::ranges::all_of(operands, &Value::is_constant))
        return constant(result, scalar_function(as_arithmetic(code), operands.back().scalar(),
                                                result)(bits(0), bits(1), bits(2)));
    if (commutes(code) && operands[0].is_constant) std::swap(operands[0], operands[1]);
    if (const Rewritten simpler = simplify(code, operands, result)) return *simpler;

    const Definition made{code, operands[0], operands.back()};
    const Value value =
        builder_.append({.code = code, .type = result, .operands = std::move(operands)}, {result}).front();
    definitions_.resize(value.id() + 1);
    definitions_[value.id()] = made;
    return value;
}

Identities::Definition Identities::definition(Value value) const {
    return value.is_constant || value.id() >= definitions_.size() ? Definition{} : definitions_[value.id()];
}

std::optional<Identities::Definition> Identities::with_constant(Opcode code, Value value) const {
    const Definition found = definition(value);
    return found.code == code && found.b.is_constant ? std::optional(found) : std::nullopt;
}

Identities::Rewritten Identities::simplify(Opcode code, const Values& x, Scalar result) {
    if (code == Opcode::Select) return choice(x[0], x[1], x[2]);
    if (code == Opcode::Cast || code == Opcode::Reinterpret) return conversion(code, x[0], result);
    if (code == Opcode::Div || code == Opcode::Rem) return quotient(code, x[0], x[1]);
    // Even x * 1.0 is not x: it makes a NaN canonical.
    if (is_float(x[0].scalar())) return std::nullopt;

    const Value a = x.front();
    const Value b = x.back();
    switch (code) {
    case Opcode::Add: return sum(a, b);
    case Opcode::Sub:
        if (a == b) return constant(result, 0);
        if (b.is_constant) return binary(Opcode::Add, a, constant(result, 0 - b.bits()));
        return std::nullopt;
    case Opcode::Mul: return product(a, b);
    case Opcode::Shl:
        if (!b.is_constant) return std::nullopt;
        return binary(Opcode::Mul, a,
                      constant(result, b.bits() < bit_width(result) ? u64{1} << b.bits() : 0));
    case Opcode::Shr: return b.is(0) ? Rewritten(a) : std::nullopt;
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor: return bitwise(code, a, b);
    case Opcode::Not: return negation(a);
    case Opcode::Min:
    case Opcode::Max: return a == b ? Rewritten(a) : std::nullopt;
    case Opcode::Eq:
    case Opcode::Le: return a == b ? Rewritten(boolean(true)) : std::nullopt;
    case Opcode::Ne:
    case Opcode::Lt: return a == b ? Rewritten(boolean(false)) : std::nullopt;
    default: return std::nullopt;
    }
}

Identities::Rewritten Identities::sum(Value a, Value b) {
    if (b.is(0)) return a;
    for (const auto& [left, right] : {std::pair(a, b), std::pair(b, a)}) {
        if (const auto inner = with_constant(Opcode::Add, left)) {
            if (right.is_constant) return binary(Opcode::Add, inner->a, binary(Opcode::Add, inner->b, right));
            return binary(Opcode::Add, binary(Opcode::Add, inner->a, right), inner->b);
        }
        // x / c * c + x % c: a position rebuilt from its axes.
        const auto scaled = with_constant(Opcode::Mul, left);
        const auto rest = with_constant(Opcode::Rem, right);
        if (!scaled || !rest || scaled->b != rest->b || rest->b.is(0)) continue;
        const auto whole = with_constant(Opcode::Div, scaled->a);
        if (whole && whole->a == rest->a && whole->b == rest->b) return rest->a;
    }
    return std::nullopt;
}

Identities::Rewritten Identities::product(Value a, Value b) {
    if (!b.is_constant) return std::nullopt;
    if (b.bits() <= 1) return b.is(0) ? b : a;
    if (const auto inner = with_constant(Opcode::Mul, a))
        return binary(Opcode::Mul, inner->a, binary(Opcode::Mul, inner->b, b));
    if (const auto inner = with_constant(Opcode::Add, a))
        return binary(Opcode::Add, binary(Opcode::Mul, inner->a, b), binary(Opcode::Mul, inner->b, b));
    return std::nullopt;
}

Identities::Rewritten Identities::quotient(Opcode code, Value a, Value b) {
    if (!b.is_constant) return std::nullopt;
    const Scalar type = a.scalar();
    if (is_float(type)) {
        int exponent = 0;
        const double divisor = decode_float(type, b.bits());
        const bool exact = std::abs(std::frexp(divisor, &exponent)) == 0.5 && std::abs(exponent) < 100;
        return exact ? Rewritten(binary(Opcode::Mul, a, number(type, 1 / divisor))) : std::nullopt;
    }
    if (!std::has_single_bit(b.bits()) || (is_signed(type) && !b.is(1))) return std::nullopt;
    if (code == Opcode::Rem) return binary(Opcode::And, a, constant(type, b.bits() - 1));
    return binary(Opcode::Shr, a, constant(type, std::countr_zero(b.bits())));
}

Identities::Rewritten Identities::bitwise(Opcode code, Value a, Value b) {
    if (a == b) return code == Opcode::Xor ? constant(a.scalar(), 0) : a;
    if (!b.is_constant) return std::nullopt;
    if (b.is(0)) return code == Opcode::And ? b : a;
    if (b.is(value_mask(a.scalar()))) {
        if (code == Opcode::Xor) return emit(Opcode::Not, {a}, a.scalar());
        return code == Opcode::And ? a : b;
    }
    if (const auto inner = with_constant(code, a)) return binary(code, inner->a, binary(code, inner->b, b));
    return std::nullopt;
}

Identities::Rewritten Identities::negation(Value a) {
    const Definition inner = definition(a);
    const bool ordered = is_integer(inner.a.scalar());
    if (inner.code == Opcode::Not) return inner.a;
    if (inner.code == Opcode::Eq) return emit(Opcode::Ne, {inner.a, inner.b}, Scalar::Bool);
    if (inner.code == Opcode::Ne) return emit(Opcode::Eq, {inner.a, inner.b}, Scalar::Bool);
    if (inner.code == Opcode::Lt && ordered) return emit(Opcode::Le, {inner.b, inner.a}, Scalar::Bool);
    if (inner.code == Opcode::Le && ordered) return emit(Opcode::Lt, {inner.b, inner.a}, Scalar::Bool);
    return std::nullopt;
}

Identities::Rewritten Identities::choice(Value condition, Value a, Value b) {
    if (condition.is_constant) return condition.is(0) ? b : a;
    if (a == b) return a;
    if (const Definition inner = definition(condition); inner.code == Opcode::Not)
        return emit(Opcode::Select, {inner.a, b, a}, a.scalar());
    if (a.scalar() != Scalar::Bool || (!a.is_constant && !b.is_constant)) return std::nullopt;
    if (b.is(0)) return binary(Opcode::And, condition, a);
    if (a.is(1)) return binary(Opcode::Or, condition, b);
    const Value opposite = emit(Opcode::Not, {condition}, Scalar::Bool);
    return a.is(0) ? binary(Opcode::And, opposite, b) : binary(Opcode::Or, opposite, a);
}

Identities::Rewritten Identities::conversion(Opcode code, Value a, Scalar to) {
    if (a.scalar() == to) return a;
    if (!is_integer(a.scalar()) || !is_integer(to)) return std::nullopt;
    if (code == Opcode::Reinterpret) return emit(Opcode::Cast, {a}, to);
    if (size_of(to) > size_of(a.scalar())) return std::nullopt;
    const Definition inner = definition(a);
    if (inner.code == Opcode::Cast && is_integer(inner.a.scalar())) return emit(Opcode::Cast, {inner.a}, to);
    if (const auto offset = with_constant(Opcode::Add, a))
        return binary(Opcode::Add, emit(Opcode::Cast, {offset->a}, to), constant(to, offset->b.bits()));
    return std::nullopt;
}

} // namespace cuberef::passes
