#include "ir/scalar_meaning.hpp"

#include "ir/float_format.hpp"
#include "ir/typing.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace cuberef::ir {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, u32, u64>;

template <class T>
T from(u64 bits) {
    if constexpr (std::is_same_v<T, bool>)
        return bits != 0;
    else
        return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <class T>
u64 to_bits(T value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value ? 1 : 0;
    } else {
        if constexpr (std::is_floating_point_v<T>)
            if (std::isnan(value)) return float_format(scalar_of<T>).canonical_nan();
        return std::bit_cast<BitsOf<T>>(value);
    }
}

/// Wraps a function of one to three T as a `ScalarFunction`.
template <class T, class Function>
ScalarFunction on(Function /*stateless*/) {
    return [](u64 a, [[maybe_unused]] u64 b, [[maybe_unused]] u64 c) {
        if constexpr (std::is_invocable_v<Function, T>)
            return to_bits(Function{}(from<T>(a)));
        else if constexpr (std::is_invocable_v<Function, T, T>)
            return to_bits(Function{}(from<T>(a), from<T>(b)));
        else
            return to_bits(Function{}(from<T>(a), from<T>(b), from<T>(c)));
    };
}

template <class Visitor>
ScalarFunction with_core_type(Scalar type, Visitor visit) {
    switch (type) {
    case Scalar::Bool: return visit(bool{});
    case Scalar::I32: return visit(i32{});
    case Scalar::U32: return visit(u32{});
    case Scalar::I64: return visit(i64{});
    case Scalar::U64: return visit(u64{});
    case Scalar::F32: return visit(f32{});
    case Scalar::F64: return visit(f64{});
    default: return nullptr;
    }
}

/// Floats truncate and saturate to integers, and NaN gives 0.
template <class To, class From>
To convert(From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        using Limits = std::numeric_limits<To>;
        if (std::isnan(value)) return 0;
        if (value <= static_cast<From>(Limits::min())) return Limits::min();
        if (value >= static_cast<From>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(value);
}

/// A zero divisor gives all ones, and MIN / -1 wraps.
template <class T, bool Remainder>
T divide(T a, T b) {
    if (b == 0) return static_cast<T>(-1);
    if (std::is_signed_v<T> && b == static_cast<T>(-1))
        return Remainder ? 0 : static_cast<T>(0 - static_cast<BitsOf<T>>(a));
    return Remainder ? a % b : a / b;
}

/// A NaN loses to a number, and -0 is below +0.
template <class T, bool Largest>
T extreme(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
        if (a == b) return std::signbit(a) == Largest ? b : a;
    }
    return (a < b) == Largest ? b : a;
}

template <class T>
ScalarFunction integer_function(Arithmetic op) {
    using U = BitsOf<T>;
    using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    constexpr U width = 8 * sizeof(T);
    switch (op) {
    case Arithmetic::Add: return on<U>([](U a, U b) { return a + b; });
    case Arithmetic::Sub: return on<U>([](U a, U b) { return a - b; });
    case Arithmetic::Mul: return on<U>([](U a, U b) { return a * b; });
    case Arithmetic::Div: return on<T>([](T a, T b) { return divide<T, false>(a, b); });
    case Arithmetic::Rem: return on<T>([](T a, T b) { return divide<T, true>(a, b); });
    case Arithmetic::Neg: return on<U>([](U a) { return 0 - a; });
    case Arithmetic::Abs: return on<T>([](T a) { return a > 0 || std::is_unsigned_v<T> ? U(a) : 0 - U(a); });
    case Arithmetic::MulHi: return on<T>([](T a, T b) { return static_cast<T>((Wide{a} * b) >> width); });
    case Arithmetic::Not: return on<U>([](U a) { return ~a; });
    case Arithmetic::Shl: return on<U>([](U a, U count) { return count < width ? a << count : 0; });
    case Arithmetic::Shr:
        return on<T>([](T a, T count) { return U(count) < width ? a >> count : a >> (width - 1) >> 1; });
    case Arithmetic::CountOnes: return on<U>([](U a) { return std::popcount(a); });
    case Arithmetic::LeadingZeros: return on<U>([](U a) { return std::countl_zero(a); });
    default: return nullptr;
    }
}

template <class T>
ScalarFunction float_function(Arithmetic op) {
    switch (op) {
    case Arithmetic::Add: return on<T>([](T a, T b) { return a + b; });
    case Arithmetic::Sub: return on<T>([](T a, T b) { return a - b; });
    case Arithmetic::Mul: return on<T>([](T a, T b) { return a * b; });
    case Arithmetic::Div: return on<T>([](T a, T b) { return a / b; });
    case Arithmetic::Neg: return on<T>([](T a) { return -a; });
    case Arithmetic::Abs: return on<T>([](T a) { return std::abs(a); });
    case Arithmetic::Fma: return on<T>([](T a, T b, T c) { return std::fma(a, b, c); });
    case Arithmetic::Sqrt: return on<T>([](T a) { return std::sqrt(a); });
    case Arithmetic::Round: return on<T>([](T a) { return std::nearbyint(a); });
    case Arithmetic::Floor: return on<T>([](T a) { return std::floor(a); });
    case Arithmetic::Ceil: return on<T>([](T a) { return std::ceil(a); });
    case Arithmetic::Trunc: return on<T>([](T a) { return std::trunc(a); });
    case Arithmetic::Canonical: return on<T>([](T a) { return a; });
    default: return nullptr;
    }
}

template <class T>
ScalarFunction function_on(Arithmetic op, Scalar result) {
    constexpr bool floating = std::is_floating_point_v<T>;
    switch (op) {
    case Arithmetic::Min: return on<T>([](T a, T b) { return extreme<T, false>(a, b); });
    case Arithmetic::Max: return on<T>([](T a, T b) { return extreme<T, true>(a, b); });
    case Arithmetic::Eq: return on<T>([](T a, T b) { return a == b; });
    case Arithmetic::Ne: return on<T>([](T a, T b) { return a != b; });
    case Arithmetic::Lt: return on<T>([](T a, T b) { return a < b; });
    case Arithmetic::Le: return on<T>([](T a, T b) { return a <= b; });
    case Arithmetic::And: return floating ? nullptr : on<u64>([](u64 a, u64 b) { return a & b; });
    case Arithmetic::Or: return floating ? nullptr : on<u64>([](u64 a, u64 b) { return a | b; });
    case Arithmetic::Xor: return floating ? nullptr : on<u64>([](u64 a, u64 b) { return a ^ b; });
    case Arithmetic::Select:
        return on<u64>([](u64 condition, u64 a, u64 b) { return condition != 0 ? a : b; });
    case Arithmetic::Reinterpret: return on<u64>([](u64 a) { return a; });
    case Arithmetic::Cast:
        return with_core_type(result, []<class To>(To) { return on<T>([](T a) { return convert<To>(a); }); });
    default: break;
    }
    if constexpr (floating)
        return float_function<T>(op);
    else if constexpr (std::is_same_v<T, bool>)
        return op == Arithmetic::Not ? on<bool>([](bool a) { return !a; }) : nullptr;
    else
        return integer_function<T>(op);
}

} // namespace

ScalarFunction scalar_function(Arithmetic op, Scalar operand, Scalar result) {
    return with_core_type(operand, [&]<class T>(T) { return function_on<T>(op, result); });
}

ScalarFunction scalar_function(const Op& op) {
    if (!is_arithmetic(op.code) || !is_core_type(op.operands.back().type) || !is_core_type(op.result().type))
        return nullptr;
    return scalar_function(as_arithmetic(op.code), op.operands.back().scalar(), op.result().scalar());
}

} // namespace cuberef::ir
