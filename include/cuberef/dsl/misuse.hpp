#pragma once

#include <cstdint>

namespace cuberef::dsl {

enum class Misuse : std::uint8_t {
    None,
    NotAType,
    NotAnOperand,
    MixedElements,
    MixedLanes,
    LineForScalar,
    LaneCount,
    NotALine,
    FloatForInteger,
    BoolAndNumber,
    ComplexForReal,
    NeedsBool,
    NeedsInteger,
    NeedsFloat,
    NeedsComplex,
    NeedsSign,
    StorageOnly,
    ComplexParts,
    Exponent,
    LaneNumber,
    Index,
    LogicalNot,
    ShortCircuit,
    EagerOperand,
    EagerCondition,
    HostCondition,
    HostConversion,
    Increment,
    AssignValue,
    AssignConstVar,
    AssignReadOnly,
    NamedElement,
    CopyArray,
    AtomicTarget,
    Reinterpret,
    Address,
    Body,
    ForBody,
    Case,
    Signature,
    Parameter,
};

/// Stops the compiler with advice, unless `M` is `None`. `Context` shows the types at fault beside it.
template <Misuse M, class... Context>
constexpr void refuse() {
    using enum Misuse;
    static_assert(M != NotAType, "not a kernel type: write an element such as f32, or Line<f32, 4>");
    static_assert(M != NotAnOperand,
                  "an operand must be a kernel value or a number; for an array write x[i]");
    static_assert(M != MixedElements, "the element types differ: convert one with cast<T>(value)");
    static_assert(M != MixedLanes, "the lines differ in width: build one with Line<T, N>(a, b, ...)");
    static_assert(M != LineForScalar, "a scalar is needed here, not a line: pick a lane with value[i]");
    static_assert(M != LaneCount, "Line<T, N> takes one value for each lane, or one for all");
    static_assert(M != NotALine, "only a line has lanes: use the scalar as it is");
    static_assert(M != FloatForInteger,
                  "a float meets an integer: write a whole number, or convert with cast<f32>(value)");
    static_assert(M != BoolAndNumber, "bool and numbers do not mix: write value != 0, or cast<T>(flag)");
    static_assert(M != ComplexForReal, "a real type is needed: take real(z), imag(z) or abs(z)");
    static_assert(M != NeedsBool, "a condition must be bool: write a comparison such as value != 0");
    static_assert(M != NeedsInteger,
                  "this op takes integers: write cast<u32>(value) or reinterpret<u32>(value)");
    static_assert(M != NeedsFloat, "this op takes floats: write cast<f32>(value)");
    static_assert(M != NeedsComplex, "this op takes complex numbers: write make_complex(re, im)");
    static_assert(M != NeedsSign,
                  "an unsigned value cannot be negated: write 0 - value, or cast<i32>(value)");
    static_assert(M != StorageOnly, "floats of 8 bits or fewer have no arithmetic: write cast<f32>(value)");
    static_assert(M != ComplexParts, "a complex number's parts are f32 or f64: write cast<f32>(part)");
    static_assert(M != Exponent, "the exponent of powi is i32: write cast<i32>(exponent), or use powf");
    static_assert(M != LaneNumber, "a lane or unit number is a u32 scalar: write cast<u32>(number)");
    static_assert(M != Index, "an index is a u32 or u64 scalar: write x[cast<u32>(index)]");
    static_assert(M != LogicalNot, "! takes bool and ~ takes integers: write value == 0, ~value or !flag");
    static_assert(M != ShortCircuit, "&& and || cannot short-circuit on kernel values: write a & b or a | b, "
                                     "or and_(a, [&] { return b; }) or or_(a, [&] { return b; })");
    static_assert(M != EagerOperand,
                  "and_ and or_ take their later operands as lambdas: write [&] { return b; }, or a & b");
    static_assert(
        M != EagerCondition,
        "while_ tests its condition again each time: write while_([&] { return condition; }, body)");
    static_assert(M != HostCondition, "a kernel value is not known while C++ runs: write if_(condition, "
                                      "[&] { ... }), while_, for_ or select(condition, a, b)");
    static_assert(M != HostConversion, "a kernel value is not a C++ number: write cast<T>(value)");
    static_assert(M != Increment, "kernel values have no ++ or --: write += 1 or -= 1");
    static_assert(M != AssignValue, "a Value cannot change: declare it as Var<T>");
    static_assert(M != AssignConstVar, "this Var is const: capture it with [&] and pass it as Var<T>&");
    static_assert(M != AssignReadOnly, "this array is read-only: declare the parameter as ArrayMut<T>");
    static_assert(M != NamedElement,
                  "a named element is the value that was read: write x[i] itself, or declare a Var<T>");
    static_assert(M != CopyArray,
                  "an array cannot be copied: capture it with [&] and pass it as ArrayMut<T>");
    static_assert(M != AtomicTarget,
                  "an atomic needs an element of an ArrayMut or SharedArray; on a local or a Var write +=");
    static_assert(M != Reinterpret, "reinterpret needs types of one size, and no bool: write cast<T>(value)");
    static_assert(M != Address, "the address type is u32 or u64");
    static_assert(M != Body, "a body takes nothing and returns nothing: write [&] { ... }, with results in a "
                             "Var, and return_() to end the unit");
    static_assert(M != ForBody,
                  "the body of for_ takes the index and returns nothing: write [&](auto i) { ... }");
    static_assert(M != Case, "a case is a C++ integer: compare kernel values with if_");
    static_assert(M != Signature, "a kernel names its parameters' types and returns nothing: write "
                                  "[](Array<f32> x, ArrayMut<f32> out) { ... }");
    static_assert(
        M != Parameter,
        "a kernel's parameter is Value<T> of a scalar, Array<T>, ArrayMut<T>, Tensor<T> or TensorMut<T>");
}

template <bool Holds, Misuse Otherwise, class... Context>
constexpr void require() {
    if constexpr (!Holds) refuse<Otherwise, Context...>();
}

} // namespace cuberef::dsl
