#pragma once

#include <cuberef/dsl/misuse.hpp>
#include <cuberef/ops.hpp>

namespace cuberef {

template <class T>
class Value;
template <class T, unsigned N>
class Line;

/// The type rules of the op table, applied while C++ compiles.
namespace dsl {

template <class T>
struct Traits {
    static_assert((require<Element<T>, Misuse::NotAType, T>(), true));
    using Lane = T;
    static constexpr Type type = static_cast<Scalar>(Element<T> ? detail::scalar_index<T> : 0);
};

template <class T, unsigned N>
struct Traits<Line<T, N>> {
    static_assert(Element<T> && N >= 1 && N <= max_line_lanes, "a Line has 1 to 64 lanes of an element type");
    using Lane = T;
    static constexpr Type type{Traits<T>::type.scalar, N};
};

template <class T>
inline constexpr Type type_of = Traits<T>::type;
template <class T>
using LaneOf = Traits<T>::Lane;

template <std::size_t I, class First, class... Rest>
constexpr auto pick() {
    if constexpr (I == 0)
        return std::type_identity<First>{};
    else
        return pick<I - 1, Rest...>();
}

template <Scalar S>
using ElementFor =
    decltype(pick<static_cast<std::size_t>(S), bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32,
                  f64, e4m3, e5m2, flex32, tf32, e2m3, e3m2, e2m1, e2m1x2, ue8m0, c32, c64>())::type;
/// In generic code, a line of one lane must stay a `Line`.
template <Scalar S, unsigned Lanes, bool StaysLine>
using TypeFor = std::conditional_t<(Lanes > 1) || StaysLine, Line<ElementFor<S>, Lanes>, ElementFor<S>>;

template <class A>
concept Number = Element<std::remove_cvref_t<A>> ||
                 (std::is_integral_v<std::remove_cvref_t<A>> && sizeof(A) <= sizeof(u64));

/// A `Value`, or something that reads as one: a variable, an element or a line.
template <class A>
concept KernelValue = requires { typename std::remove_cvref_t<A>::KernelType; };
template <class A>
using KernelTypeOf = std::remove_cvref_t<A>::KernelType;

template <class A>
concept LineValue = KernelValue<A> && !Element<KernelTypeOf<A>>;

template <class A>
concept Readable = Number<A> || KernelValue<A>;

template <class T>
concept AddressType = std::is_same_v<T, u32> || std::is_same_v<T, u64>;

struct OperandType {
    Type type;
    /// A number takes the type that it meets.
    bool is_number = false;
};

template <class A>
constexpr OperandType operand_type() {
    using Plain = std::remove_cvref_t<A>;
    require<Readable<A>, Misuse::NotAnOperand, A>();
    if constexpr (KernelValue<A>)
        return {type_of<KernelTypeOf<A>>, false};
    else if constexpr (Element<Plain>)
        return {scalar_of<Plain>, true};
    else // long long, char and the like
        return {std::is_signed_v<Plain> ? Scalar::I64 : Scalar::U64, true};
}

/// Whether `operand` can stand where a `target` is needed. A scalar is broadcast.
constexpr Misuse fit(OperandType operand, Type target) {
    const Scalar from = operand.type.scalar;
    if (!operand.is_number) {
        if (from != target.scalar) return Misuse::MixedElements;
        if (!operand.type.is_line() || operand.type == target) return Misuse::None;
        return target.is_line() ? Misuse::MixedLanes : Misuse::LineForScalar;
    }
    if ((from == Scalar::Bool) != (target.scalar == Scalar::Bool)) return Misuse::BoolAndNumber;
    if (is_complex(from) && !is_complex(target.scalar)) return Misuse::ComplexForReal;
    if (packing_of(from) > packing_of(target.scalar)) return Misuse::MixedElements;
    return is_float(from) && is_in(target.scalar, family::integer | family::packed) ? Misuse::FloatForInteger
                                                                                    : Misuse::None;
}

/// The same, with `advice` for a wrong element type.
constexpr Misuse fit(OperandType operand, Type target, Misuse advice) {
    const Misuse misuse = fit(operand, target);
    const bool about_lanes = misuse == Misuse::MixedLanes || misuse == Misuse::LineForScalar;
    return misuse == Misuse::None || about_lanes ? misuse : advice;
}

constexpr Misuse accept(unsigned families, Scalar scalar) {
    if (is_in(scalar, families)) return Misuse::None;
    if (families == family::boolean) return Misuse::NeedsBool;
    if (families == family::complex) return Misuse::NeedsComplex;
    if (scalar == Scalar::Bool) return Misuse::BoolAndNumber;
    if (is_complex(scalar)) return Misuse::ComplexForReal;
    if ((families & family::floating) == 0) return Misuse::NeedsInteger;
    if (!is_integer(scalar)) return Misuse::StorageOnly;
    return (families & family::signed_int) != 0 ? Misuse::NeedsSign : Misuse::NeedsFloat;
}

/// The same for an op. One that the complex contract leaves out is refused while recording, with the rest.
constexpr Misuse accept(ir::Opcode code, Scalar scalar) {
    return is_complex(scalar) && ir::is_under_complex_contract(code)
               ? Misuse::None
               : accept(ir::info(code).families, scalar);
}

/// An operand whose type does not follow that of the others.
struct FixedOperand {
    std::size_t position = ~std::size_t{0};
    Scalar scalar = Scalar::U32;
    bool may_be_line = false;
    Misuse advice = Misuse::None;
};

constexpr FixedOperand fixed_operand(ir::Signature signature) {
    switch (signature) {
    case ir::Signature::Select: return {0, Scalar::Bool, true, Misuse::NeedsBool};
    case ir::Signature::Power: return {1, Scalar::I32, true, Misuse::Exponent};
    case ir::Signature::Insert:
    case ir::Signature::Shuffle: return {1, Scalar::U32, false, Misuse::LaneNumber};
    case ir::Signature::Mask:
    case ir::Signature::Ballot: return {0, Scalar::Bool, false, Misuse::NeedsBool};
    default: return {};
    }
}

constexpr Type result_type(ir::Signature signature, Type common) {
    switch (signature) {
    case ir::Signature::Part: return common.with(component_of(common.scalar));
    case ir::Signature::Count: return common.with(Scalar::U32);
    case ir::Signature::Test: return common.with(Scalar::Bool);
    case ir::Signature::Complex: return common.with(common.scalar == Scalar::F64 ? Scalar::C64 : Scalar::C32);
    case ir::Signature::Across: return common.scalar;
    case ir::Signature::Mask: return Scalar::U64;
    case ir::Signature::Ballot: return {Scalar::U32, 4};
    case ir::Signature::Elect: return Scalar::Bool;
    default: return common;
    }
}

/// How an op applies to its operands.
struct Plan {
    Type result;
    /// The type that each operand takes if it is a number.
    std::array<Scalar, 3> takes{};
    Misuse misuse = Misuse::None;
};

/// The type that operands share: a kernel value's, or among numbers alone the widest.
constexpr Type common_type(std::initializer_list<OperandType> operands, FixedOperand fixed = {}) {
    OperandType best{Scalar::Bool, true};
    unsigned lanes = 1;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const OperandType operand = operands.begin()[i];
        if (lanes == 1 && (i != fixed.position || fixed.may_be_line)) lanes = operand.type.lanes;
        if (i != fixed.position && best.is_number &&
            (!operand.is_number || operand.type.scalar > best.type.scalar))
            best = operand;
    }
    return {best.type.scalar, lanes};
}

constexpr Plan make_plan(ir::Opcode code, std::initializer_list<OperandType> operands) {
    const ir::Signature signature = ir::info(code).signature;
    const FixedOperand fixed = fixed_operand(signature);
    const Type common = common_type(operands, fixed);
    Plan plan{result_type(signature, common)};
    const auto note = [&](Misuse misuse) {
        if (plan.misuse == Misuse::None) plan.misuse = misuse;
    };
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const OperandType operand = operands.begin()[i];
        plan.takes[i] = i == fixed.position ? fixed.scalar : common.scalar;
        if (i == fixed.position)
            note(fit(operand, {fixed.scalar, fixed.may_be_line ? common.lanes : 1U}, fixed.advice));
        else
            note(fit(operand, signature == ir::Signature::Insert && i == 2 ? common.scalar : common));
    }
    note(accept(code, common.scalar));
    if (signature == ir::Signature::Complex && common.scalar != Scalar::F32 && common.scalar != Scalar::F64)
        note(Misuse::ComplexParts);
    return plan;
}

/// The op that `.cube` spells so. Any other name stops the compiler.
consteval ir::Opcode opcode_of(std::string_view spelling) {
    std::size_t row = 0;
    while (ir::op_table.at(row).spelling != spelling)
        ++row;
    return static_cast<ir::Opcode>(row);
}

/// Names an op among the types beside a compiler's error.
template <ir::Opcode Code>
struct InOp;

} // namespace dsl
} // namespace cuberef
