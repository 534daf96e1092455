// Casts between vectors with as many lanes, meaning what the scalar casts mean.

#if defined(CUBEREF_INTERP_CONVERSIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef CUBEREF_INTERP_CONVERSIONS
#undef CUBEREF_INTERP_CONVERSIONS
#else
#define CUBEREF_INTERP_CONVERSIONS
#endif

#include "interp/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cuberef::interp::HWY_NAMESPACE {

template <class T>
inline constexpr bool is_wide_integer = std::is_integral_v<T> && sizeof(T) == 8;

/// Between integers of one size there is nothing to do. Most targets have no exact way from floats to
/// 64-bit integers, or from those to f32.
template <class To, class From>
inline constexpr bool can_convert = std::is_integral_v<To> == std::is_integral_v<From>
                                        ? sizeof(To) != sizeof(From)
                                        : !is_wide_integer<To> && !(is_wide_integer<From> && sizeof(To) == 4);

template <class D, class V>
HWY_INLINE hn::Vec<D> integer_to_float(D d, V a) {
    using To = hn::TFromD<D>;
    using From = hn::TFromV<V>;
    const hn::Rebind<i32, D> narrow;
    if constexpr (std::is_same_v<From, i32> && sizeof(To) == 8) {
        return hn::PromoteTo(d, a);
    } else if constexpr (std::is_signed_v<From>) {
        return hn::ConvertTo(d, a);
    } else if constexpr (sizeof(From) < sizeof(To)) {
        return hn::PromoteTo(d, hn::BitCast(narrow, a) ^ hn::SignBit(narrow)) + hn::Set(d, 0x1p31);
    } else {
        // Both halves are exact, so only their sum rounds.
        constexpr int half = 4 * sizeof(From);
        const hn::RebindToSigned<D> whole;
        const auto high = hn::BitCast(whole, hn::ShiftRight<half>(a));
        const auto low = hn::BitCast(whole, a) & hn::Set(whole, low_bits(half));
        return hn::ConvertTo(d, high) * hn::Set(d, static_cast<To>(u64{1} << half)) + hn::ConvertTo(d, low);
    }
}

/// To 32 bits. Highway's signed conversions saturate, but what they make of NaN varies.
template <class D, class V>
HWY_INLINE hn::Vec<D> float_to_integer(D d, V a) {
    const hn::DFromV<V> from;
    const hn::RebindToSigned<D> whole;
    constexpr bool wide = sizeof(hn::TFromV<V>) == 8;
    if constexpr (std::is_signed_v<hn::TFromD<D>>) {
        if constexpr (wide)
            return hn::DemoteTo(d, hn::IfThenZeroElse(hn::IsNaN(a), a));
        else
            return hn::ConvertTo(d, hn::IfThenZeroElse(hn::IsNaN(a), a));
    } else {
        const V positive = hn::IfThenElseZero(a > hn::Zero(from), a);
        const V middle = hn::Set(from, 0x1p31);
        if constexpr (wide) {
            return hn::BitCast(d, hn::DemoteTo(whole, hn::Trunc(positive) - middle) ^ hn::SignBit(whole));
        } else {
            const auto large = positive >= middle;
            const auto rest = hn::ConvertTo(whole, positive - hn::IfThenElseZero(large, middle));
            return hn::BitCast(d,
                               rest | hn::IfThenElseZero(hn::RebindMask(whole, large), hn::SignBit(whole)));
        }
    }
}

template <class D, class V>
HWY_INLINE hn::Vec<D> convert(D d, V a) {
    using To = hn::TFromD<D>;
    using From = hn::TFromV<V>;
    static_assert(can_convert<To, From>);
    if constexpr (std::is_integral_v<From> && !std::is_integral_v<To>)
        return integer_to_float(d, a);
    else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>)
        return float_to_integer(d, a);
    else if constexpr (sizeof(To) > sizeof(From))
        return hn::BitCast(d, hn::PromoteTo(hn::Rebind<hwy::MakeWide<From>, D>(), a));
    else if constexpr (std::is_integral_v<To>)
        return hn::BitCast(d,
                           hn::TruncateTo(hn::RebindToUnsigned<D>(), hn::BitCast(hn::Rebind<u64, D>(), a)));
    else
        return hn::DemoteTo(d, a);
}

} // namespace cuberef::interp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
