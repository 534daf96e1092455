#pragma once

#include <cuberef/type.hpp>

namespace cuberef::interp {

/// The lane that holds an element of memory.
template <class Element>
using LaneOf =
    std::conditional_t<sizeof(Element) == 8, u64, std::conditional_t<std::is_signed_v<Element>, i32, u32>>;

/// Calls `visit` with an integer that moves like `scalar`: only a narrow type's sign matters.
template <class Visitor>
auto with_element(Scalar scalar, Visitor visit) {
    switch (size_of(scalar)) {
    case 1: return is_signed(scalar) ? visit(i8{}) : visit(u8{});
    case 2: return is_signed(scalar) ? visit(i16{}) : visit(u16{});
    case 4: return visit(u32{});
    default: return visit(u64{});
    }
}

/// Calls `visit` with a value of a core type other than bool.
template <class Visitor>
auto with_lane(Scalar scalar, Visitor visit) {
    const bool narrow = size_of(scalar) == 4;
    if (is_float(scalar)) return narrow ? visit(f32{}) : visit(f64{});
    if (is_signed(scalar)) return narrow ? visit(i32{}) : visit(i64{});
    return narrow ? visit(u32{}) : visit(u64{});
}

} // namespace cuberef::interp
