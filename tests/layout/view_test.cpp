#include "layout/probe.hpp"

#include <functional>

namespace {

using namespace cuberef;
using namespace cuberef::test;
using testing::ElementsAre;

constexpr u32 units = 64, masked = 9999;

/// A tensor, and what plain C++ makes of each position in a view of it.
struct Case {
    Extents shape, strides;
    /// Of the view.
    Extents extents;
    /// For a position within `extents`: its offset, or none if an inner level rejects it.
    std::function<std::optional<u64>(const Extents&)> offset;
    Extents settings = {0};
};

u64 dot_product(const Extents& position, const Extents& strides) {
    return std::inner_product(position.begin(), position.end(), strides.begin(), u64{0});
}

template <class I>
Value<I> load_position(const Array<u64>& from, const Value<I>&) {
    return cast<I>(from[UNIT_POS]);
}

template <std::size_t N, class I>
Coords<N, I> load_position(const Array<u64>& from, const Coords<N, I>&) {
    return dsl::make_coords<N, I>([&](u32 d) { return cast<I>(from[UNIT_POS * N + d]); });
}

class Views : public Seeded {
protected:
    /// Reads and writes `view_of(tensor, settings)` at random positions, under each `Bounds`.
    template <class A, class F>
    void check(const F& view_of, const std::function<Case()>& random_case) {
        const Kernel probe = kernel<A>(
            "probe", [&](TensorMut<u32, A> x, Array<u64> settings, Array<u64> positions, ArrayMut<u32> out) {
                const auto seen = view_of(x, settings);
                const auto position = load_position(positions, seen.shape());
                out[UNIT_POS * 3] = seen.read_checked(position);
                out[UNIT_POS * 3 + 1] = seen.read_masked(position, masked);
                if_(out[UNIT_POS * 3] != 0, [&] { out[UNIT_POS * 3 + 2] = seen.read(position); });
                sync_storage();
                seen.write_checked(position, 0);
            });
        for (const Bounds bounds : every_bounds_mode)
            for (int round = 0; round < 40; ++round)
                ASSERT_NO_FATAL_FAILURE(
                    run(device(bounds), probe, random_case(), sizeof(A) == 8 ? ~u64{0} : ~u32{0}));
    }

    Case fixed_dim_case(std::size_t rank) {
        const Extents shape = random_shape(rank), strides = random_strides(shape);
        return {shape, strides, shape, [=](const Extents& p) { return dot_product(p, strides); }};
    }

    static Case linear_case(const Extents& shape, const Extents& strides) {
        const Extents offsets = row_major_offsets(shape, strides);
        return {shape, strides, {offsets.size()}, [=](const Extents& p) { return offsets[p[0]]; }};
    }

    /// Row-major, with `padding` after each row.
    Case padded_case(u64 padding) {
        const Extents shape = random_shape(pick(0, 4));
        Extents strides(shape.size());
        u64 step = 1;
        for (std::size_t d = shape.size(); d-- > 0;) {
            strides[d] = step;
            step = step * shape[d] + (d + 1 == shape.size() ? padding : 0);
        }
        return linear_case(shape, strides);
    }

    Case permuted_case() {
        const Extents shape = random_shape(pick(0, 4));
        Extents strides = random_strides(shape);
        for (u64& stride : strides)
            if (pick(0, 3) == 0) stride = 0;
        return linear_case(shape, strides);
    }

    template <class A>
    void check_linear() {
        check<A>([](const auto& x, const auto&) { return linear_view(x); },
                 [&] { return pick(0, 1) == 0 ? padded_case(pick(0, 2)) : permuted_case(); });
    }

private:
    void run(const Device& on, const Kernel& probe, const Case& given, u64 coordinate_mask) {
        // The tensor has neighbours, which a stray access would show.
        const u64 length = span_of(given.shape, given.strides);
        std::vector<u32> memory = counting(length + 16), after = memory, out(units * 3), expected;
        Extents positions;
        for (u32 unit = 0; unit < units; ++unit) {
            Extents position;
            bool inside = true;
            for (const u64 extent : given.extents) {
                position.push_back(random_coordinate(extent) & coordinate_mask);
                inside &= position.back() < extent;
            }
            positions.insert(positions.end(), position.begin(), position.end());
            const std::optional<u64> offset = inside ? given.offset(position) : std::nullopt;
            const u32 value = offset && *offset < length ? memory[8 + *offset] : 0;
            expected.insert(expected.end(), {value, inside ? value : masked, value});
            if (value != 0) after[value - 1] = 0;
        }
        const HostTensor tensor(std::span<u32>(memory.data() + 8, length), given.shape, given.strides);
        on.launch(probe, 1, units, tensor, given.settings, positions, out);
        ASSERT_EQ(out, expected) << testing::PrintToString(std::pair(given.shape, given.strides));
        ASSERT_EQ(memory, after);
    }
};
CUBEREF_ON_EACH_ENGINE(Views);

TEST_P(Views, FixedDim) {
    check<u32>([](const auto& x, const auto&) { return fixed_dim_view<3>(x); },
               [&] { return fixed_dim_case(3); });
    check<u64>([](const auto& x, const auto&) { return fixed_dim_view<2>(x); },
               [&] { return fixed_dim_case(2); });
}

TEST_P(Views, SignedCoordinatesRejectNegatives) {
    check<u32>([](const auto& x, const auto&) { return fixed_dim_view<2, i32>(x); },
               [&] { return fixed_dim_case(2); });
}

TEST_P(Views, PlainIsStoppedByTheSliceUnderIt) {
    const auto view_of = [](const auto& x, const Array<u64>&) {
        return make_view(slice(x, 2, 9), PlainLayout<>(12));
    };
    check<u32>(view_of, [&] {
        return Case{{pick(1, 14)}, {1}, {12}, [](const Extents& p) {
                        return p[0] < 7 ? std::optional(p[0] + 2) : std::nullopt;
                    }};
    });
}

TEST_P(Views, Strided) {
    check<u32>([](const auto& x, const auto&) { return make_view(x, StridedLayout(x)); },
               [&] { return padded_case(pick(0, 3)); });
}

TEST_P(Views, Permuted) {
    check<u32>([](const auto& x, const auto&) { return make_view(x, PermutedLayout(x)); },
               [&] { return permuted_case(); });
}

TEST_P(Views, Linear) {
    check_linear<u32>();
    check_linear<u64>();
}

Coords<2> setting_pair(const Array<u64>& settings, u32 first) {
    return {cast<u32>(settings[first]), cast<u32>(settings[first + 1])};
}

TEST_P(Views, SliceIsLimitedToTheShape) {
    const auto view_of = [](const auto& x, const Array<u64>& settings) {
        return fixed_dim_view<2>(x).slice(setting_pair(settings, 0), setting_pair(settings, 2));
    };
    check<u32>(view_of, [&] {
        Case window = fixed_dim_case(2);
        Extents start(2), size(2);
        for (std::size_t d = 0; d < 2; ++d) {
            start[d] = static_cast<u32>(random_coordinate(3));
            size[d] = static_cast<u32>(random_coordinate(7));
            window.extents[d] =
                start[d] < window.shape[d] ? std::min(size[d], window.shape[d] - start[d]) : 0;
        }
        window.settings = {start[0], start[1], size[0], size[1]};
        window.offset = [start, strides = window.strides](const Extents& p) {
            return dot_product(start, strides) + dot_product(p, strides);
        };
        return window;
    });
}

TEST_P(Views, ChainNeedsBothLayoutsToAgree) {
    const auto view_of = [](const auto& x, const Array<u64>& settings) {
        return make_view(x,
                         ChainLayout(FixedDimLayout<2>(x), SliceLayout(setting_pair(settings, 0), {3, 2})));
    };
    check<u32>(view_of, [&] {
        Case window = fixed_dim_case(2);
        const Extents start{pick(0, window.shape[0]), pick(0, window.shape[1])};
        window.settings = start;
        window.extents = {std::min<u64>(3, window.shape[0] - start[0]),
                          std::min<u64>(2, window.shape[1] - start[1])};
        window.offset = [start, strides = window.strides](const Extents& p) {
            return dot_product(start, strides) + dot_product(p, strides);
        };
        return window;
    });
}

/// A user's layout: the diagonal one above the main one, said to be six long.
struct Diagonal {
    using Coordinates = Value<u32>;
    using SourceCoordinates = Coords<2>;

    Coords<2> to_source_pos(const Value<u32>& i) const { return {i, i + 1}; }
    Value<bool> is_in_bounds(const Value<u32>& i) const { return i < 6; }
    Value<u32> shape() const { return 6; }
};
static_assert(Layout<Diagonal> && !Layout<int>);

TEST_P(Views, OwnLayoutOverAView) {
    check<u32>([](const auto& x, const auto&) { return make_view(fixed_dim_view<2>(x), Diagonal()); },
               [&] {
                   const Case matrix = fixed_dim_case(2);
                   return Case{matrix.shape, matrix.strides, {6}, [=](const Extents& p) {
                                   const bool inside = p[0] < matrix.shape[0] && p[0] + 1 < matrix.shape[1];
                                   return inside ? matrix.offset({p[0], p[0] + 1}) : std::nullopt;
                               }};
               });
}

struct Transposed : ShapedLayout<Coords<2>, Coords<2>> {
    using ShapedLayout::ShapedLayout;
    Coords<2> to_source_pos(const Coords<2>& p) const { return {p[1], p[0]}; }
};

TEST_P(Views, VirtualActsAsWhatItHolds) {
    const auto view_of = [](const auto& x, const auto&) {
        VirtualLayout<Coords<2>, Coords<2>> chosen = SliceLayout<Coords<2>>({0, 0}, {1, 1});
        chosen = Transposed({x.shape(1), x.shape(0)});
        return make_view(fixed_dim_view<2>(x), chosen);
    };
    check<u32>(view_of, [&] {
        const Case matrix = fixed_dim_case(2);
        return Case{matrix.shape, matrix.strides, {matrix.shape[1], matrix.shape[0]}, [=](const Extents& p) {
                        return matrix.offset({p[1], p[0]});
                    }};
    });
}

TEST_P(Views, TiledOnce) {
    check<u64>([](const auto& x, const auto&) { return tiled_view<Tiling{.rank = 2}>(x); },
               [&] {
                   const Extents s = random_shape(4), strides = random_strides(s);
                   return Case{s, strides, {s[0] * s[2], s[1] * s[3]}, [=](const Extents& p) {
                                   return dot_product({p[0] / s[2], p[1] / s[3], p[0] % s[2], p[1] % s[3]},
                                                      strides);
                               }};
               });
}

TEST_P(Views, TiledTwiceBetweenOtherAxes) {
    const auto view_of = [](const auto& x, const auto&) {
        return tiled_view<Tiling{.rank = 4, .first = 1, .count = 2, .levels = 2}>(x);
    };
    check<u32>(view_of, [&] {
        Extents s(8);
        for (u64& extent : s)
            extent = pick(1, 3);
        const Extents strides = random_strides(s);
        return Case{s, strides, {s[0], s[1] * s[3] * s[5], s[2] * s[4] * s[6], s[7]}, [=](const Extents& p) {
                        return dot_product({p[0], p[1] / s[5] / s[3], p[2] / s[6] / s[4], p[1] / s[5] % s[3],
                                            p[2] / s[6] % s[4], p[1] % s[5], p[2] % s[6], p[3]},
                                           strides);
                    }};
    });
}

TEST_P(Views, CountLinesOrScalarsAsTheirLayoutSays) {
    const Kernel k = kernel("k", [](Tensor<Line<u32, 2>> x, ArrayMut<u32> out) {
        const Value<u32> i = UNIT_POS;
        out[i] = linear_view(x).read_checked(i)[0];
        out[5 + i] = make_view(x, PermutedLayout(x)).read_checked(i)[1];
        out[10 + i] = fixed_dim_view<2>(x).read_checked({1, i})[0];
        out[15 + i] = make_view(x, SimpleLayout<>(4, 2)).read_checked(i)[0];
        out[20 + i] = make_view(x, FixedDimLayout<2>(x, Check::Nothing)).read_checked({1, i * 2})[0];
    });
    const std::vector<u32> x = counting(12);
    std::vector<u32> out(25);
    device().launch(k, 1, 5, HostTensor(x, {2, 4}, {6, 1}), out);
    EXPECT_THAT(out, testing::ElementsAreArray(
                         {1, 3, 7, 9, 0, 2, 4, 8, 10, 0, 7, 7, 9, 9, 0, 1, 1, 3, 3, 0, 7, 9, 11, 0, 0}));
}

TEST_P(Views, WriteAndCountThroughSharedMemory) {
    const Kernel k = kernel("k", [](TensorMut<u32> out) {
        const SharedArray<u32> tile(6);
        const auto columns = make_view(tile, FixedDimLayout<2>({2, 3}, {1, 2}));
        columns.write({UNIT_POS_Y, UNIT_POS_X}, UNIT_POS * 10);
        sync_cube();
        columns.if_in_bounds({1, UNIT_POS},
                             [](auto&& cell) { atomic_add(std::forward<decltype(cell)>(cell), 1); });
        sync_cube();
        linear_view(out)[UNIT_POS] = tile[UNIT_POS];
    });
    std::vector<u32> out(6);
    device().launch(k, 1, {3, 2}, HostTensor(out, {6}));
    EXPECT_THAT(out, ElementsAre(0, 31, 10, 41, 20, 51));
}

TEST_P(Views, AddAcrossLayouts) {
    const Kernel add = kernel("add", [](Tensor<f32> a, Tensor<f32> b, TensorMut<f32> out) {
        const auto i = ABSOLUTE_POS;
        linear_view(out).write_checked(i, linear_view(a).read_checked(i) + linear_view(b).read_checked(i));
    });
    std::vector<f32> matrix{1, 2, 3, 4, 5, 6}, row{10, 20, 30}, out(6);
    device().launch(add, 1, 32, HostTensor(matrix, {3, 2}).permuted({1, 0}),
                    HostTensor(row, {3}).broadcast_to({2, 3}), HostTensor(out, {2, 3}));
    EXPECT_THAT(out, ElementsAre(11, 23, 35, 12, 24, 36));
    EXPECT_THAT(device().listing(add, 32, Listing::Lowered), testing::HasSubstr("metadata"));
}

TEST_P(Views, OfNothingRejectEveryPosition) {
    const Kernel k = kernel("k", [](TensorMut<f32> x, ArrayMut<f32> out) {
        linear_view(x).write_checked(UNIT_POS, 1);
        out[UNIT_POS] = fixed_dim_view<2>(x).read_masked({0, UNIT_POS}, 5) +
                        make_view(x, PlainLayout<>(9)).read_checked(0);
    });
    std::vector<f32> nothing, out(2);
    device(Bounds::Unchecked).launch(k, 1, 2, HostTensor(nothing, {3, 0}), out);
    EXPECT_THAT(out, ElementsAre(5, 5));
}

} // namespace
