#pragma once

#include <cuberef/type.hpp>

#include <bit>
#include <functional>

/// What the operations of generated kernels give, on the bits of their operands.
namespace cuberef::test {

inline float as_float(u64 bits) {
    return std::bit_cast<float>(static_cast<u32>(bits));
}

/// The bits that a value of this type has.
inline u64 cut(Scalar type, u64 bits) {
    return bits & (~u64{0} >> (64 - bit_width(type)));
}

using Meaning = std::function<u64(u64, u64, u64)>;

/// An operator or a function of one unit, whose first operand has `type`. Unary minus is "neg".
Meaning meaning_of(const std::string& name, Scalar type);

u64 convert(Scalar from, Scalar to, u64 bits);

} // namespace cuberef::test
