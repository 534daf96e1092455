#pragma once

#include <cuberef/dsl/value.hpp>

namespace cuberef {
namespace dsl {

template <ir::Opcode Code, class... Operands>
auto call(Site site, Operands&&... operands) {
    static_assert(sizeof...(Operands) == ir::info(Code).arity);
    constexpr Plan plan = make_plan(Code, {operand_type<Operands>()...});
    refuse<plan.misuse, InOp<Code>, Operands...>();
    constexpr bool stays_line =
        (LineValue<Operands> || ...) && ir::info(Code).signature != ir::Signature::Across;
    [[maybe_unused]] std::size_t position = 0;
    return Value<TypeFor<plan.result.scalar, plan.result.lanes, stays_line>>(
        apply_op(Code, {handle_of(std::forward<Operands>(operands), plan.takes[position++])...}, site));
}

/// Calls on numbers alone are left to <cmath> and <algorithm>, except for plane ops.
template <ir::Opcode Code, class... Operands>
concept Recorded = ir::is_plane_op(Code) || (KernelValue<Operands> || ...);

} // namespace dsl

#define CUBEREF_FUNCTION_1(name)                                                                             \
    template <class A>                                                                                       \
        requires dsl::Recorded<dsl::opcode_of(#name), A>                                                     \
    auto name(A&& a, dsl::Site site = dsl::Site::current()) {                                                \
        return dsl::call<dsl::opcode_of(#name)>(site, std::forward<A>(a));                                   \
    }
#define CUBEREF_FUNCTION_2(name)                                                                             \
    template <class A, class B>                                                                              \
        requires dsl::Recorded<dsl::opcode_of(#name), A, B>                                                  \
    auto name(A&& a, B&& b, dsl::Site site = dsl::Site::current()) {                                         \
        return dsl::call<dsl::opcode_of(#name)>(site, std::forward<A>(a), std::forward<B>(b));               \
    }
#define CUBEREF_FUNCTION_3(name)                                                                             \
    template <class A, class B, class C>                                                                     \
        requires dsl::Recorded<dsl::opcode_of(#name), A, B, C>                                               \
    auto name(A&& a, B&& b, C&& c, dsl::Site site = dsl::Site::current()) {                                  \
        return dsl::call<dsl::opcode_of(#name)>(site, std::forward<A>(a), std::forward<B>(b),                \
                                                std::forward<C>(c));                                         \
    }
#include <cuberef/dsl/functions.def>

// Under `using namespace std`, its templates would otherwise win on const operands of one type.
template <template <class...> class V, class... T>
    requires dsl::KernelValue<V<T...>>
auto min(const V<T...>& a, const V<T...>& b, dsl::Site site = dsl::Site::current()) {
    return dsl::call<ir::Opcode::Min>(site, a, b);
}
template <template <class...> class V, class... T>
    requires dsl::KernelValue<V<T...>>
auto max(const V<T...>& a, const V<T...>& b, dsl::Site site = dsl::Site::current()) {
    return dsl::call<ir::Opcode::Max>(site, a, b);
}
template <template <class...> class V, class... T>
    requires dsl::KernelValue<V<T...>>
auto clamp(const V<T...>& a, const V<T...>& low, const V<T...>& high, dsl::Site site = dsl::Site::current()) {
    return dsl::call<ir::Opcode::Clamp>(site, a, low, high);
}

/// `complex` in `.cube`; that name would clash with `std::complex`.
template <class A, class B>
auto make_complex(A&& re, B&& im, dsl::Site site = dsl::Site::current()) {
    return dsl::call<ir::Opcode::MakeComplex>(site, std::forward<A>(re), std::forward<B>(im));
}

/// `as` in `.cube`. An element type converts each lane of a line, and a `Line` broadcasts a scalar.
template <class To, class A>
auto cast(A&& value, dsl::Site site = dsl::Site::current()) {
    constexpr Type from = dsl::operand_type<A>().type;
    constexpr Type to = Element<To> ? converted(from, dsl::type_of<To>.scalar) : dsl::type_of<To>;
    dsl::require<!from.is_line() || from.lanes * packing_of(from.scalar) == to.lanes * packing_of(to.scalar),
                 dsl::Misuse::MixedLanes, To, A>();
    dsl::require<!is_complex(from.scalar) || is_complex(to.scalar), dsl::Misuse::ComplexForReal, To, A>();
    return Value<dsl::TypeFor<to.scalar, to.lanes, dsl::LineValue<A> || !Element<To>>>(
        dsl::convert(ir::Opcode::Cast, dsl::handle_of(std::forward<A>(value), from.scalar), to, site));
}

/// The same bits as another type of the same size.
template <class To, class A>
Value<To> reinterpret(A&& value, dsl::Site site = dsl::Site::current()) {
    constexpr Type from = dsl::operand_type<A>().type;
    constexpr Type to = dsl::type_of<To>;
    dsl::require<from.bytes() == to.bytes() && from.scalar != Scalar::Bool && to.scalar != Scalar::Bool,
                 dsl::Misuse::Reinterpret, To, A>();
    return Value<To>(
        dsl::convert(ir::Opcode::Reinterpret, dsl::handle_of(std::forward<A>(value), from.scalar), to, site));
}

/// True in the plane's lowest active unit.
inline Value<bool> plane_elect(dsl::Site site = dsl::Site::current()) {
    return dsl::call<ir::Opcode::PlaneElect>(site);
}

/// Refuses the kernel, but lets it be recorded to the end: `kernel` then throws every such error together.
inline void push_validation_error(std::string_view message, dsl::Site site = dsl::Site::current()) {
    dsl::defer_error(message, site);
}

/// Adds a line to the `LaunchReport` for each unit that gets here. `format` is in the style of C's `printf`.
template <dsl::Readable... A>
void print(dsl::Format format, A&&... operands) {
    dsl::record_print(format.text,
                      {dsl::handle_of(std::forward<A>(operands), dsl::operand_type<A>().type.scalar)...},
                      format.site);
}

inline void sync_cube(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::SyncCube, site);
}
inline void sync_storage(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::SyncStorage, site);
}
inline void sync_plane(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::SyncPlane, site);
}

} // namespace cuberef
