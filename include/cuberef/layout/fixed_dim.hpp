#pragma once

#include <cuberef/layout/layout.hpp>
#include <cuberef/layout/tensor.hpp>

/// Layouts whose rank is known while the kernel is recorded.
namespace cuberef {

/// N coordinates of type I, which count scalars, to an index in lines.
template <std::size_t N, class Address = u32, class I = Address>
class FixedDimLayout : public ShapedLayout<Coords<N, I>, Value<Address>> {
public:
    FixedDimLayout(const Coords<N, I>& shape, const Coords<N, Address>& strides, unsigned lanes = 1,
                   Check check = Check::Shape)
        : FixedDimLayout::ShapedLayout(shape, check), strides_(strides), lanes_(lanes) {}

    /// Over the tensor's first N axes.
    explicit FixedDimLayout(const TensorMetadata<Address>& tensor, Check check = Check::Shape)
        : FixedDimLayout{dsl::make_coords<N, I>([&](u32 d) { return cast<I>(tensor.shape(d)); }),
                         dsl::make_coords<N, Address>([&](u32 d) { return tensor.stride(d); }),
                         tensor.lanes(), check} {}

    Value<Address> to_source_pos(const Coords<N, I>& position) const {
        const auto add_axis = [&](const Value<Address>& offset, u32 d) {
            return offset + cast<Address>(position[d]) * strides_[d];
        };
        return dsl::fold_axes<N>(Value<Address>(0), add_axis) / lanes_;
    }

private:
    Coords<N, Address> strides_;
    unsigned lanes_;
};

/// Which of `rank` axes are split into tiles, and how many times.
struct Tiling {
    u32 rank = 2;
    u32 first = 0;
    u32 count = rank - first;
    u32 levels = 1;

    constexpr u32 stored_rank() const { return rank + count * levels; }
};

/// Splits each tiled axis into digits. The source's axes are the leading ones, the grid of tiles, each
/// level of tile from the largest, and the trailing ones.
template <Tiling Tiles, class I = u32>
class TiledLayout : public ShapedLayout<Coords<Tiles.rank, I>, Coords<Tiles.stored_rank(), I>> {
    static_assert(Tiles.count > 0 && Tiles.first < Tiles.rank && Tiles.count <= Tiles.rank - Tiles.first,
                  "a Tiling needs at least one tiled axis, and first + count at most its rank");
    using Stored = Coords<Tiles.stored_rank(), I>;

public:
    explicit TiledLayout(const Stored& stored_shape)
        : TiledLayout::ShapedLayout(dsl::make_coords<Tiles.rank, I>([&](u32 d) {
              if (d < Tiles.first) return stored_shape[d];
              if (d >= Tiles.first + Tiles.count) return stored_shape[d + added];
              return stored_shape[d] * span_of(stored_shape, d);
          })),
          stored_shape_(stored_shape) {}

    Stored to_source_pos(const Coords<Tiles.rank, I>& position) const {
        return dsl::make_coords<Tiles.stored_rank(), I>([&](u32 d) -> Value<I> {
            if (d < Tiles.first) return position[d];
            if (d >= digits_end) return position[d - added];
            const u32 axis = Tiles.first + (d - Tiles.first) % Tiles.count;
            const Value<I> steps = position[axis] / span_of(stored_shape_, d);
            return d == axis ? steps : steps % stored_shape_[d];
        });
    }

private:
    static constexpr u32 added = Tiles.count * Tiles.levels;
    static constexpr u32 digits_end = Tiles.first + Tiles.count + added;

    /// How far one step of the digit on stored axis `d` goes: the product of the finer digits' extents.
    static Value<I> span_of(const Stored& shape, u32 d) {
        const u32 finer = d + Tiles.count;
        return finer < digits_end ? shape[finer] * span_of(shape, finer) : Value<I>(1);
    }

    Stored stored_shape_;
};

} // namespace cuberef
