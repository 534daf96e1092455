#include "interp/elements.hpp"
#include "interp/lanes.hpp"
#include "ir/float_format.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "interp/lane_arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "interp/conversions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cuberef::interp::HWY_NAMESPACE {
namespace {

using ir::Arithmetic;

template <class T>
constexpr int width = 8 * sizeof(T);

template <class V>
HWY_INLINE V unsigned_high_product(V a, V b) {
    const hn::DFromV<V> d;
    const hn::Repartition<u32, decltype(d)> halves;
    const hn::Repartition<u64, decltype(d)> wide;
    const auto a_low = hn::BitCast(halves, a);
    const auto b_low = hn::BitCast(halves, b);
    const auto a_high = hn::BitCast(halves, hn::ShiftRight<32>(hn::BitCast(wide, a)));
    const auto b_high = hn::BitCast(halves, hn::ShiftRight<32>(hn::BitCast(wide, b)));
    const auto carry = hn::ShiftRight<32>(MulEven(a_low, b_low));
    const auto top = MulEven(a_high, b_high);
    if constexpr (sizeof(hn::TFromV<V>) == 4) {
        return OddEven(hn::BitCast(d, top), hn::BitCast(d, carry));
    } else {
        const auto middle = MulEven(a_high, b_low) + carry;
        const auto other = MulEven(a_low, b_high) + (middle & hn::Set(wide, 0xFFFFFFFF));
        return top + hn::ShiftRight<32>(middle) + hn::ShiftRight<32>(other);
    }
}

/// All ones in the negative lanes.
template <class V>
HWY_INLINE V signs(V a) {
    if constexpr (std::is_signed_v<hn::TFromV<V>>)
        return hn::BroadcastSignBit(a);
    else
        return hn::Zero(hn::DFromV<V>());
}

template <class V>
HWY_INLINE V negate_where(V sign, V a) {
    return (a ^ sign) - sign;
}

template <class V>
HWY_INLINE auto as_unsigned(V a) {
    return hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), a);
}

template <Arithmetic Op, class V>
HWY_INLINE V integer_op(V a, V b) {
    using T = hn::TFromV<V>;
    const hn::DFromV<V> d;
    if constexpr (Op == Arithmetic::Neg) return hn::Zero(d) - a;
    if constexpr (Op == Arithmetic::Abs) return negate_where(signs(a), a);
    if constexpr (Op == Arithmetic::Min) return hn::Min(a, b);
    if constexpr (Op == Arithmetic::Max) return hn::Max(a, b);
    if constexpr (Op == Arithmetic::And) return a & b;
    if constexpr (Op == Arithmetic::Or) return a | b;
    if constexpr (Op == Arithmetic::Xor) return a ^ b;
    if constexpr (Op == Arithmetic::Not) return hn::Not(a);
    if constexpr (Op == Arithmetic::CountOnes) return hn::PopulationCount(a);
    if constexpr (Op == Arithmetic::MulHi)
        return hn::BitCast(d, unsigned_high_product(as_unsigned(a), as_unsigned(b))) - (signs(a) & b) -
               (signs(b) & a);
    if constexpr (Op == Arithmetic::Shl || Op == Arithmetic::Shr) {
        const V count = b & hn::Set(d, width<T> - 1);
        return hn::IfThenElse(count == b, Op == Arithmetic::Shl ? a << count : a >> count, signs(a));
    }
    if constexpr (Op == Arithmetic::LeadingZeros) {
        // The float's exponent gives the highest bit. Clearing the next keeps it from rounding up.
        const auto rounded = convert(hn::Rebind<f32, decltype(d)>(), hn::AndNot(hn::ShiftRight<1>(a), a));
        return hn::Min(hn::Set(d, 127 + 31) - hn::ShiftRight<23>(hn::BitCast(d, rounded)), hn::Set(d, 32));
    }
}

template <Arithmetic Op, class V>
HWY_INLINE V float_op(V a, V b, V c) {
    const hn::DFromV<V> d;
    if constexpr (Op == Arithmetic::Div) return a / b;
    if constexpr (Op == Arithmetic::Neg) return hn::Neg(a);
    if constexpr (Op == Arithmetic::Abs) return hn::Abs(a);
    if constexpr (Op == Arithmetic::Fma) return hn::MulAdd(a, b, c);
    if constexpr (Op == Arithmetic::Sqrt) return hn::Sqrt(a);
    if constexpr (Op == Arithmetic::Round) return hn::Round(a);
    if constexpr (Op == Arithmetic::Floor) return hn::Floor(a);
    if constexpr (Op == Arithmetic::Ceil) return hn::Ceil(a);
    if constexpr (Op == Arithmetic::Trunc) return hn::Trunc(a);
    if constexpr (Op == Arithmetic::Canonical) {
        const auto nan = std::bit_cast<hn::TFromV<V>>(static_cast<hwy::MakeUnsigned<hn::TFromV<V>>>(
            ir::float_format(scalar_of<hn::TFromV<V>>).canonical_nan()));
        return hn::IfThenElse(hn::IsNaN(a), hn::Set(d, nan), a);
    }
    if constexpr (Op == Arithmetic::Min || Op == Arithmetic::Max) {
        // Equal operands differ at most in the sign of zero.
        constexpr bool least = Op == Arithmetic::Min;
        const V chosen = hn::IfThenElse(hn::Or(least ? b < a : a < b, hn::IsNaN(a)), b, a);
        return hn::IfThenElse(a == b, least ? hn::Or(a, b) : hn::And(a, b), chosen);
    }
}

template <Arithmetic Op>
struct Apply {
    template <class V>
    HWY_INLINE V operator()(V a, V b, V c) const {
        if constexpr (Op == Arithmetic::Add)
            return a + b;
        else if constexpr (Op == Arithmetic::Sub)
            return a - b;
        else if constexpr (Op == Arithmetic::Mul)
            return a * b;
        else if constexpr (std::is_floating_point_v<hn::TFromV<V>>)
            return float_op<Op>(a, b, c);
        else
            return integer_op<Op>(a, b);
    }
};

template <Arithmetic Op, class T>
Next apply(const Instruction& op, Machine& machine) {
    return map_lanes<Tag<T>, Tag<T>>(op, machine, Apply<Op>());
}

/// Doubles divide 32-bit integers exactly enough, and far faster than the integer unit.
template <bool Remainder>
struct DivideInDoubles {
    template <class V>
    HWY_INLINE V operator()(V a, V b, V /*unused*/) const {
        const hn::DFromV<V> d;
        const Tag<f64> doubles;
        const auto exact = convert(doubles, as_unsigned(negate_where(signs(a), a))) /
                           convert(doubles, as_unsigned(negate_where(signs(b), b)));
        const V quotient =
            negate_where(signs(a ^ b), hn::BitCast(d, convert(hn::RebindToUnsigned<decltype(d)>(), exact)));
        return (Remainder ? a - quotient * b : quotient) | hn::VecFromMask(d, b == hn::Zero(d));
    }
};

template <bool Remainder, class T>
Next divide(const Instruction& op, Machine& machine) {
    using D = hn::Rebind<T, Tag<f64>>;
    return map_lanes<D, D>(op, machine, DivideInDoubles<Remainder>());
}

/// Multiplies by a reciprocal, after Granlund and Montgomery. A zero divisor gives all ones.
template <bool Remainder, class T>
class DivideByScalar {
    using U = std::make_unsigned_t<T>;
    using Wide = std::conditional_t<sizeof(T) == 4, u64, __uint128_t>;

public:
    explicit DivideByScalar(u64 divisor) : divisor_(static_cast<T>(divisor)) {
        const U magnitude = std::max<U>(divisor_ > 0 ? divisor_ : 0 - static_cast<U>(divisor_), 1);
        const int bits = std::bit_width(magnitude - 1);
        reciprocal_ = static_cast<U>((((Wide{1} << bits) - magnitude) << width<T>) / magnitude + 1);
        first_shift_ = std::min(bits, 1);
        second_shift_ = bits - first_shift_;
    }

    template <class V>
    HWY_INLINE V operator()(V a, V /*unused*/, V /*unused*/) const {
        const V divisor = hn::Set(Tag<T>(), divisor_);
        const auto magnitude = as_unsigned(negate_where(signs(a), a));
        const auto high = unsigned_high_product(magnitude, hn::Set(Tag<U>(), reciprocal_));
        const auto whole =
            hn::ShiftRightSame(high + hn::ShiftRightSame(magnitude - high, first_shift_), second_shift_);
        const V quotient = negate_where(signs(a ^ divisor), hn::BitCast(Tag<T>(), whole));
        return (Remainder ? a - quotient * divisor : quotient) | hn::Set(Tag<T>(), divisor_ == 0 ? ~T{0} : 0);
    }

private:
    T divisor_;
    U reciprocal_;
    int first_shift_;
    int second_shift_;
};

template <bool Left, class T>
class ShiftByScalar {
public:
    explicit ShiftByScalar(u64 count)
        : count_(static_cast<int>(std::min<u64>(count, width<T> - 1))),
          kept_(count < width<T> || std::is_signed_v<T> ? ~T{0} : 0) {}

    template <class V>
    HWY_INLINE V operator()(V a, V /*unused*/, V /*unused*/) const {
        return (Left ? hn::ShiftLeftSame(a, count_) : hn::ShiftRightSame(a, count_)) &
               hn::Set(Tag<T>(), kept_);
    }

private:
    int count_;
    T kept_;
};

template <class Function, class T>
Next apply_by_scalar(const Instruction& op, Machine& machine) {
    return map_lanes<Tag<T>, Tag<T>>(op, machine, Function(machine.scalar(op.b)));
}

template <Arithmetic Op, class D>
HWY_INLINE u64 compare_vectors(D d, hn::Vec<D> a, hn::Vec<D> b) {
    if constexpr (Op == Arithmetic::Eq)
        return to_bits(d, a == b);
    else if constexpr (Op == Arithmetic::Ne)
        return to_bits(d, hn::Not(a == b));
    else if constexpr (Op == Arithmetic::Lt)
        return to_bits(d, a < b);
    else if constexpr (std::is_floating_point_v<hn::TFromD<D>>)
        return to_bits(d, a <= b);
    else
        return to_bits(d, hn::Not(b < a));
}

template <Arithmetic Op, class T>
Next compare(const Instruction& op, Machine& machine) {
    const Tag<T> d;
    const Mask& mask = machine.mask(op.mask);
    Cursor a(machine, op.a, mask.first_word() * word_groups);
    Cursor b(machine, op.b, mask.first_word() * word_groups);
    u64* result = machine.bits(op.result);
    for (u32 word = mask.first_word(), end = mask.last_word(); word < end; ++word) {
        u64 bits = 0;
        for (u32 group = 0; group < word_groups; ++group, a.advance(), b.advance()) {
            u64 group_bits = 0;
            CUBEREF_EACH_VECTOR(Tag<T>, lane) {
                group_bits |= compare_vectors<Op>(d, load(d, a.at, lane), load(d, b.at, lane)) << lane;
            }
            bits = bits >> group_units | group_bits << (word_units - group_units);
        }
        result[word] = bits;
    }
    return op.next();
}

template <class T>
Next select(const Instruction& op, Machine& machine) {
    const Tag<T> d;
    const Mask& mask = machine.mask(op.mask);
    const std::byte* condition = machine.bytes(op.a);
    Cursor yes(machine, op.b, mask.first);
    Cursor no(machine, op.c, mask.first);
    Cursor result(machine, op.result, mask.first);
    for (std::size_t group = mask.first, end = mask.last; group < end; ++group) {
        const u64 bits = read<u16>(condition + group * sizeof(u16));
        CUBEREF_EACH_VECTOR(Tag<T>, lane) {
            store(hn::IfThenElse(to_mask(d, bits >> lane), load(d, yes.at, lane), load(d, no.at, lane)), d,
                  result.at, lane);
        }
        yes.advance();
        no.advance();
        result.advance();
    }
    return op.next();
}

/// The kernel on T for `op`, if it is one of `Ops`.
template <class T, Arithmetic... Ops>
Handler among(Arithmetic op) {
    Handler found = nullptr;
    ((found = op == Ops ? apply<Ops, T> : found), ...);
    return found;
}

template <class T>
Handler integer_kernel(Arithmetic op) {
    using enum Arithmetic;
    using U = std::make_unsigned_t<T>;
    if constexpr (sizeof(T) == 4) {
        if (op == Div) return divide<false, T>;
        if (op == Rem) return divide<true, T>;
        if (const Handler count = among<U, CountOnes, LeadingZeros>(op)) return count;
    }
    if (const Handler signless = among<U, Add, Sub, Mul, Neg, And, Or, Xor, Not, Shl>(op)) return signless;
    return among<T, Abs, Min, Max, MulHi, Shr>(op);
}

template <class T>
Handler float_kernel(Arithmetic op) {
    using enum Arithmetic;
    if constexpr (HWY_NATIVE_FMA)
        if (op == Fma) return apply<Fma, T>;
    return among<T, Add, Sub, Mul, Div, Neg, Abs, Min, Max, Sqrt, Round, Floor, Ceil, Trunc, Canonical>(op);
}

template <class T>
Handler kernel(Arithmetic op) {
    constexpr bool floating = std::is_floating_point_v<T>;
    using Signless = std::conditional_t<floating, T, hwy::MakeUnsigned<T>>;
    if (op == Arithmetic::Select) return select<hwy::MakeUnsigned<T>>;
    if (op == Arithmetic::Eq) return compare<Arithmetic::Eq, Signless>;
    if (op == Arithmetic::Ne) return compare<Arithmetic::Ne, Signless>;
    if (op == Arithmetic::Lt) return compare<Arithmetic::Lt, T>;
    if (op == Arithmetic::Le) return compare<Arithmetic::Le, T>;
    if constexpr (!has_vectors)
        return nullptr;
    else if constexpr (floating)
        return float_kernel<T>(op);
    else
        return integer_kernel<T>(op);
}

template <class T>
Handler kernel_by_scalar([[maybe_unused]] Arithmetic op) {
    if constexpr (has_vectors && std::is_integral_v<T>) {
        using U = std::make_unsigned_t<T>;
        if (op == Arithmetic::Div) return apply_by_scalar<DivideByScalar<false, T>, T>;
        if (op == Arithmetic::Rem) return apply_by_scalar<DivideByScalar<true, T>, T>;
        if (op == Arithmetic::Shl) return apply_by_scalar<ShiftByScalar<true, U>, U>;
        if (op == Arithmetic::Shr) return apply_by_scalar<ShiftByScalar<false, T>, T>;
    }
    return nullptr;
}

template <class Out>
struct Convert {
    template <class V>
    HWY_INLINE hn::Vec<Out> operator()(V a, V /*unused*/, V /*unused*/) const {
        return convert(Out(), a);
    }
};

template <class To, class From>
Next cast(const Instruction& op, Machine& machine) {
    using Wider = Tag<std::conditional_t<(sizeof(To) > sizeof(From)), To, From>>;
    using Out = hn::Rebind<To, Wider>;
    return map_lanes<Out, hn::Rebind<From, Wider>>(op, machine, Convert<Out>());
}

template <class To, class From>
Handler cast_kernel() {
    if constexpr (has_vectors && can_convert<To, From>)
        return cast<To, From>;
    else
        return nullptr;
}

} // namespace

Handler find_arithmetic(Arithmetic op, Scalar type, bool by_scalar) {
    return with_lane(type, [&]<class T>(T) { return by_scalar ? kernel_by_scalar<T>(op) : kernel<T>(op); });
}

Handler find_cast(Scalar from, Scalar to) {
    return with_lane(from, [&]<class From>(From) {
        return with_lane(to, []<class To>(To) { return cast_kernel<To, From>(); });
    });
}

} // namespace cuberef::interp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cuberef::interp {

HWY_EXPORT(find_arithmetic);
HWY_EXPORT(find_cast);

Handler lane_arithmetic(ir::Arithmetic op, Scalar type) {
    return HWY_DYNAMIC_DISPATCH(find_arithmetic)(op, type, false);
}

Handler lane_arithmetic_by_scalar(ir::Arithmetic op, Scalar type) {
    return HWY_DYNAMIC_DISPATCH(find_arithmetic)(op, type, true);
}

Handler lane_cast(Scalar from, Scalar to) {
    return HWY_DYNAMIC_DISPATCH(find_cast)(from, to);
}

} // namespace cuberef::interp
#endif
