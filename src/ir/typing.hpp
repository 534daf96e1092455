#pragma once

#include "ir/kernel.hpp"

namespace cuberef::ir {

/// The type that holds a lane in the engines: an 8- or 16-bit integer widens to 32 bits.
constexpr Scalar widened(Scalar type) {
    if (!is_integer(type) || size_of(type) >= 4) return type;
    return is_signed(type) ? Scalar::I32 : Scalar::U32;
}

/// The only types of values that engines see: bool, and 32- and 64-bit integers and floats.
constexpr bool is_core_type(Type type) {
    return !type.is_line() &&
           (type.scalar == Scalar::Bool ||
            (size_of(type.scalar) >= 4 && !is_complex(type.scalar) && !is_f32_alias(type.scalar)));
}

/// Applies the op's signature to its operands and regions, and gives the types of its results.
/// Throws `InputError` at the op's location if they do not fit.
Types result_types(const Kernel& kernel, const Op& op);

Types types_of(const Values& values);

} // namespace cuberef::ir
