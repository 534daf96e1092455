#pragma once

#include <cuberef/layout/coordinates.hpp>

#include <concepts>
#include <memory>

namespace cuberef {
namespace dsl {

template <class L>
concept NamesCoordinates = requires {
    typename L::Coordinates;
    typename L::SourceCoordinates;
};
template <class L>
concept MapsPositions = requires(const L& layout, const L::Coordinates& position) {
    { layout.to_source_pos(position) } -> std::convertible_to<typename L::SourceCoordinates>;
};
template <class L>
concept TestsBounds = requires(const L& layout, const L::Coordinates& position) {
    { layout.is_in_bounds(position) } -> std::convertible_to<Value<bool>>;
};
template <class L>
concept HasShape = requires(const L& layout) {
    { layout.shape() } -> std::convertible_to<typename L::Coordinates>;
};

} // namespace dsl

/// A map from coordinates to those of a source: an index, or the coordinates of another layout.
template <class L>
concept Layout = dsl::NamesCoordinates<L> && dsl::MapsPositions<L> && dsl::TestsBounds<L> && dsl::HasShape<L>;

/// True for a `Layout`. For another type it stops the compiler and says what is missing.
template <class L>
constexpr bool check_layout() {
    static_assert(dsl::NamesCoordinates<L>, "a layout names its types: write using Coordinates = Coords<2>; "
                                            "using SourceCoordinates = Value<u32>; or the like");
    if constexpr (dsl::NamesCoordinates<L>) {
        static_assert(dsl::MapsPositions<L>,
                      "a layout needs SourceCoordinates to_source_pos(const Coordinates&) const");
        static_assert(dsl::TestsBounds<L>,
                      "a layout needs Value<bool> is_in_bounds(const Coordinates&) const");
        static_assert(dsl::HasShape<L>, "a layout needs Coordinates shape() const");
    }
    return Layout<L>;
}

/// The source position, and whether `position` is in bounds.
template <Layout L>
std::pair<typename L::SourceCoordinates, Value<bool>>
to_source_pos_checked(const L& layout, const typename L::Coordinates& position) {
    return {layout.to_source_pos(position), layout.is_in_bounds(position)};
}

/// Whether a layout tests positions against its shape, or accepts them all.
enum class Check : u8 { Shape, Nothing };

/// A base that gives a layout all but `to_source_pos`.
template <class From, class To>
class ShapedLayout {
public:
    using Coordinates = From;
    using SourceCoordinates = To;

    explicit ShapedLayout(const From& shape, Check check = Check::Shape) : shape_(shape), check_(check) {}

    const From& shape() const { return shape_; }
    Value<bool> is_in_bounds(const From& position) const {
        return check_ == Check::Shape ? is_within(position, shape_) : Value<bool>(true);
    }

private:
    From shape_;
    Check check_;
};

/// A window of `size` at `offset`. C is `Value<I>` or `Coords<N, I>`.
template <class C>
class SliceLayout : public ShapedLayout<C, C> {
public:
    SliceLayout(const C& offset, const C& size, Check check = Check::Shape)
        : ShapedLayout<C, C>(size, check), offset_(offset) {}

    C to_source_pos(const C& position) const {
        return dsl::zip_axes(offset_, position,
                             [](const auto& start, const auto& step) { return start + step; });
    }

private:
    C offset_;
};

/// `Outer` takes the position, and `Inner` what that gives.
template <class Inner, class Outer>
class ChainLayout {
    static_assert(check_layout<Inner>() && check_layout<Outer>());
    static_assert(std::is_same_v<typename Outer::SourceCoordinates, typename Inner::Coordinates>,
                  "in a chain, the second layout's SourceCoordinates must be the first one's Coordinates");

public:
    using Coordinates = Outer::Coordinates;
    using SourceCoordinates = Inner::SourceCoordinates;

    ChainLayout(const Inner& inner, const Outer& outer) : inner_(inner), outer_(outer) {}

    Coordinates shape() const { return outer_.shape(); }
    SourceCoordinates to_source_pos(const Coordinates& position) const {
        return inner_.to_source_pos(outer_.to_source_pos(position));
    }
    Value<bool> is_in_bounds(const Coordinates& position) const {
        const auto [between, accepted] = to_source_pos_checked(outer_, position);
        return accepted & inner_.is_in_bounds(between);
    }

private:
    Inner inner_;
    Outer outer_;
};

/// Any layout between these coordinates, so that C++ can choose one while it records. The kernel pays
/// nothing.
template <class From, class To>
class VirtualLayout {
public:
    using Coordinates = From;
    using SourceCoordinates = To;

    template <class L>
        requires(!std::is_same_v<L, VirtualLayout> && Layout<L>)
    VirtualLayout(const L& layout) : erased_(std::make_shared<Holder<L>>(layout)) {}

    From shape() const { return erased_->shape(); }
    To to_source_pos(const From& position) const { return erased_->to_source_pos(position); }
    Value<bool> is_in_bounds(const From& position) const { return erased_->is_in_bounds(position); }

private:
    struct Erased {
        virtual ~Erased() = default;
        virtual From shape() const = 0;
        virtual To to_source_pos(const From& position) const = 0;
        virtual Value<bool> is_in_bounds(const From& position) const = 0;
    };

    template <class L>
    struct Holder final : Erased {
        explicit Holder(const L& held) : layout(held) {}
        From shape() const override { return layout.shape(); }
        To to_source_pos(const From& position) const override { return layout.to_source_pos(position); }
        Value<bool> is_in_bounds(const From& position) const override {
            return layout.is_in_bounds(position);
        }
        L layout;
    };

    std::shared_ptr<const Erased> erased_;
};

} // namespace cuberef
