#pragma once

#include <cuberef/dsl/functions.hpp>

#include <array>
#include <utility>

namespace cuberef {

/// A position or a shape with N axes, the outermost first. With one axis, a plain `Value<I>` also serves.
template <std::size_t N, class I = u32>
using Coords = std::array<Value<I>, N>;

namespace dsl {

/// `{axis(0), ..., axis(N - 1)}`, evaluated in that order.
template <std::size_t N, class I, class F>
Coords<N, I> make_coords(const F& axis) {
    return [&]<std::size_t... D>(std::index_sequence<D...>) {
        return Coords<N, I>{Value<I>(axis(u32{D}))...};
    }(std::make_index_sequence<N>{});
}

template <class I, class F>
Value<I> zip_axes(const Value<I>& a, const Value<I>& b, const F& combine) {
    return combine(a, b);
}

template <std::size_t N, class I, class F>
Coords<N, I> zip_axes(const Coords<N, I>& a, const Coords<N, I>& b, const F& combine) {
    return make_coords<N, I>([&](u32 d) { return combine(a[d], b[d]); });
}

/// Passes `first` through `step(so_far, axis)` for each axis. A `Value` cannot be assigned in a loop.
template <std::size_t N, u32 From = 0, class T, class F>
Value<T> fold_axes(const Value<T>& first, const F& step) {
    if constexpr (From == N)
        return first;
    else
        return fold_axes<N, From + 1, T>(step(first, From), step);
}

/// Refuses u32 where the kernel has u64 addresses. `spelling` is what to write instead.
void require_address(Scalar used, std::string_view spelling, Site site);

} // namespace dsl

/// Whether 0 <= `position` < `shape` on every axis.
template <class I>
Value<bool> is_within(const Value<I>& position, const Value<I>& shape) {
    if constexpr (std::is_signed_v<I>)
        return (position >= 0) & (position < shape);
    else
        return position < shape;
}

template <std::size_t N, class I>
Value<bool> is_within(const Coords<N, I>& position, const Coords<N, I>& shape) {
    return dsl::fold_axes<N>(Value<bool>(true), [&](const Value<bool>& so_far, u32 d) {
        return so_far & is_within(position[d], shape[d]);
    });
}

} // namespace cuberef
