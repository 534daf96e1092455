#pragma once

#include <cuberef/layout/fixed_dim.hpp>
#include <cuberef/layout/linear.hpp>

namespace cuberef {

/// A slice or another view, seen through a layout. It can be written if its array can. `make_view` makes one.
template <class Source, Layout L>
class View : public dsl::Accessors<View<Source, L>, typename Source::Item, typename L::Coordinates> {
    using Position = L::Coordinates;
    using T = Source::Item;

public:
    View(const Source& source, const L& layout) : source_(source), layout_(layout) {}

    auto operator[](const Position& position) const { return source_[layout_.to_source_pos(position)]; }

    /// Runs `body(element)` in the units whose position every level accepts.
    template <class F>
    void if_in_bounds(const Position& position, const F& body) const {
        if_(is_in_bounds(position), [&] { source_.if_in_bounds(layout_.to_source_pos(position), body); });
    }

    /// `outside` where this view's own layout rejects the position, and 0 where only an inner level does.
    Value<T> read_masked(const Position& position, const Value<T>& outside) const {
        const Value<T> element = this->read_checked(position);
        return select(is_in_bounds(position), element, outside);
    }

    /// For a view over a tensor map: the map, and its coordinates for `position`.
    auto in_map(const Position& position) const { return source_.in_map(layout_.to_source_pos(position)); }

    /// These two ask this view's own layout alone.
    Position shape() const { return layout_.shape(); }
    Value<bool> is_in_bounds(const Position& position) const { return layout_.is_in_bounds(position); }

    /// The window of `size` at `start`. First `start` is limited to the shape, then `size` to what remains.
    auto slice(const Position& start, const Position& size) const {
        const auto limit = [](const auto& wanted, const auto& most) { return clamp(wanted, 0, most); };
        const auto subtract = [](const auto& extent, const auto& used) { return extent - used; };
        const Position whole = shape();
        const Position offset = dsl::zip_axes(start, whole, limit);
        const Position kept = dsl::zip_axes(size, dsl::zip_axes(whole, offset, subtract), limit);
        return View<View, SliceLayout<Position>>(*this, {offset, kept});
    }

private:
    Source source_;
    L layout_;
};

/// `source`, which is an array, a tensor, a slice or a view, seen through `layout`.
template <class Source, class L>
auto make_view(const Source& source, const L& layout,
               [[maybe_unused]] dsl::Site site = dsl::Site::current()) {
    if constexpr (check_layout<L>()) {
        using Inner = L::SourceCoordinates;
        if constexpr (requires { typename dsl::PlainArray<Source>; }) {
            constexpr bool gives_index =
                std::is_same_v<Inner, Value<u32>> || std::is_same_v<Inner, Value<u64>>;
            static_assert(gives_index,
                          "over an array, a layout's SourceCoordinates is Value<u32> or Value<u64>");
            if constexpr (gives_index) {
                using Address = Inner::KernelType;
                using Whole = BasicSlice<dsl::PlainArray<Source>, Address>;
                dsl::require_address(scalar_of<Address>, "a layout that gives Value<u64>", site);
                return View<Whole, L>(Whole(source, site), layout);
            }
        } else {
            constexpr bool fits = std::is_same_v<Inner, typename Source::Coordinates>;
            static_assert(fits,
                          "the layout's SourceCoordinates must be the Coordinates of the slice or view");
            if constexpr (fits) return View<Source, L>(source, layout);
        }
    }
}

/// A tensor's lines by their row-major position.
template <class Base, class Address>
auto linear_view(const BasicTensor<Base, Address>& tensor) {
    dsl::require_of_tensor(tensor.handle(), 0, ir::LineUse::Linear);
    return make_view(tensor, LinearLayout<Address>(tensor));
}

/// A tensor by N coordinates, which have its address type unless `I` is given.
template <std::size_t N, class I = void, class Base, class Address>
auto fixed_dim_view(const BasicTensor<Base, Address>& tensor, dsl::Site site = dsl::Site::current()) {
    dsl::require_of_tensor(tensor.handle(), N, ir::LineUse::Rows, site);
    return make_view(tensor,
                     FixedDimLayout<N, Address, std::conditional_t<std::is_void_v<I>, Address, I>>(tensor));
}

/// A tensor that is stored in tiles, by the coordinates that it would have without them.
template <Tiling Tiles, class Base, class Address>
auto tiled_view(const BasicTensor<Base, Address>& tensor, dsl::Site site = dsl::Site::current()) {
    dsl::require_of_tensor(tensor.handle(), Tiles.stored_rank(), ir::LineUse::Rows, site);
    const FixedDimLayout<Tiles.stored_rank(), Address> stored(tensor, Check::Nothing);
    return make_view(tensor, ChainLayout(stored, TiledLayout<Tiles, Address>(stored.shape())));
}

} // namespace cuberef
