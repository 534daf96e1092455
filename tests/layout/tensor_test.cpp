#include "layout/probe.hpp"
#include "support/failure.hpp"

namespace {

using namespace cuberef;
using namespace cuberef::test;
using testing::ElementsAre;
using testing::HasSubstr;

class Slices : public Seeded {
protected:
    template <class A>
    void check_nested() {
        const Kernel probe = kernel<A>("probe", [](ArrayMut<u32> x, Array<A> cuts, ArrayMut<u32> out) {
            const auto part = slice<A>(slice<A>(x, cuts[0], cuts[1]), cuts[2], cuts[3]);
            const Slice<u32, A> read_only = part;
            const Value<A> i = cast<A>(UNIT_POS) - 2;
            out[UNIT_POS] = read_only.read_checked(i);
            part.write_checked(i, 0);
            if_(UNIT_POS == 0, [&] { out[24] = cast<u32>(len(part)); });
        });
        for (const Bounds bounds : every_bounds_mode)
            for (int round = 0; round < 200; ++round) {
                std::vector<u32> x = counting(pick(0, 20)), after = x, out(25), expected(25);
                std::vector<A> cuts;
                std::span<u32> part = after;
                for (int level = 0; level < 2; ++level) {
                    const A start = random_coordinate(4), end = random_coordinate(24);
                    cuts.insert(cuts.end(), {start, end});
                    part = part.first(std::min<u64>(end, part.size()));
                    part = part.subspan(std::min<u64>(start, part.size()));
                }
                std::ranges::copy(part, expected.begin() + 2);
                expected.back() = part.size();
                std::ranges::fill(part, 0);
                device(bounds).launch(probe, 1, 24, x, cuts, out);
                ASSERT_EQ(out, expected);
                ASSERT_EQ(x, after);
            }
    }
};
CUBEREF_ON_EACH_ENGINE(Slices);

TEST_P(Slices, NestAndCheckAsSpansDo) {
    check_nested<u32>();
    check_nested<u64>();
}

TEST_P(Slices, CoverEveryKindOfArray) {
    const Kernel k = kernel("k", [](ArrayMut<u32> out) {
        const ConstantArray<u32> table({10, 20, 30, 40});
        const SharedArray<u32> shared(4);
        const LocalArray<u32> local(4);
        shared[3] = 0;
        slice(local, 1, 4)[1] = slice(table, 2, 4)[1];
        slice(shared, 2, 4).write(1, local[2] + 1);
        atomic_add(slice(shared, 3, 4)[0], 100);
        const SliceMut<u32> whole = out;
        whole.slice(1, 2)[0] += shared[3];
        whole[2] = slice(table, 0, 1).read(1);
    });
    std::vector<u32> out{5, 5, 5};
    device().launch(k, 1, 1, out);
    EXPECT_THAT(out, ElementsAre(5, 146, 20));
}

TEST_P(Slices, ChangeTheirLineWidth) {
    const Kernel k = kernel("k", [](Array<u32> x, ArrayMut<u32> out) {
        const auto fours = view<Line<u32, 4>>(slice(x, 5, 16));
        const auto twos = view<Line<u32, 2>>(fours);
        const auto threes = view<Line<u32, 3>>(fours);
        u32 next = 0;
        for (const Value<u32>& result : Coords<7>{len(fours), fours[1][3], fours.read_checked(2)[0],
                                                  len(twos), twos[1][0], len(threes), threes[0][0]})
            out[next++] = result;
    });
    std::vector<u32> out(7);
    device().launch(k, 1, 1, counting(20), out);
    EXPECT_THAT(out, ElementsAre(2, 12, 0, 4, 7, 2, 4));
}

class Tensors : public Seeded {
protected:
    template <class A>
    void check_metadata() {
        const Kernel describe =
            kernel<A>("describe", [](Tensor<Line<u32, 2>, A> x, Value<A> offset, ArrayMut<A> out) {
                const Value<u32> d = UNIT_POS;
                u32 column = 0;
                for (const Value<A>& result : {cast<A>(x.rank()), len(x), x.buffer_len(), x.shape(d),
                                               x.stride(d), x.coordinate(offset, d)})
                    out[d * 6 + column++] = result;
            });
        for (const Bounds bounds : every_bounds_mode)
            for (int round = 0; round < 50; ++round) {
                const Extents shape = random_shape(pick(0, 5)), strides = random_strides(shape);
                const std::vector<u32> x((span_of(shape, strides) + 1) / 2 * 2);
                const A offset = pick(0, x.size());
                std::vector<A> out(8 * 6);
                Extents expected;
                for (std::size_t d = 0; d < 8; ++d) {
                    expected.insert(expected.end(), {shape.size(), product(shape) / 2, x.size() / 2});
                    if (d < shape.size())
                        expected.insert(expected.end(),
                                        {shape[d], strides[d], offset / strides[d] % shape[d]});
                    else
                        expected.insert(expected.end(), {0, 0, 0});
                }
                device(bounds).launch(describe, 1, 8, HostTensor(x, shape, strides), offset, out);
                ASSERT_EQ(Extents(out.begin(), out.end()), expected);
            }
    }
};
CUBEREF_ON_EACH_ENGINE(Tensors);

TEST_P(Tensors, GiveTheirMetadataOnAnyAxis) {
    check_metadata<u32>();
    check_metadata<u64>();
}

TEST_P(Tensors, AreArraysAndKeepTheirBufferAlive) {
    const Kernel k = kernel("k", [](TensorMut<u32> x, TensorMut<u32> out) {
        const Tensor<u32> read_only = x;
        out[UNIT_POS] = read_only[UNIT_POS] * read_only.shape(1) + slice(x, 1, 3)[0];
    });
    const HostTensor x(device().upload(counting(6)), {2, 3});
    const Buffer<u32> out(3);
    const std::vector<HostTensor> tensors{x.permuted({1, 0}), HostTensor(out.raw(), {3})};
    const std::vector<Argument> arguments(tensors.begin(), tensors.end());
    device().launch(k, 1, 3, std::span<const Argument>(arguments));
    EXPECT_THAT(out, ElementsAre(4, 6, 8));
}

TEST_P(Tensors, ReachPast32BitsWithU64Addresses) {
    const Kernel k = kernel<u64>("k", [](Tensor<u32, u64> x, ArrayMut<u64> out) {
        out[0] = len(x);
        out[1] = cast<u64>(linear_view(x).read_checked(len(x) - 2));
    });
    const std::vector<u32> x = counting(3);
    std::vector<u64> out(2);
    device().launch(k, 1, 1, HostTensor(x, {3}).broadcast_to({u64{1} << 33, 3}), out);
    EXPECT_THAT(out, ElementsAre(u64{3} << 33, 2));
}

TEST(HostTensor, ChoosesTheCheapestLinearLayout) {
    const std::vector<u32> x(100);
    EXPECT_THAT(HostTensor(x, {2, 3, 4}).strides(), ElementsAre(12, 4, 1));
    EXPECT_EQ(HostTensor(x, {2, 3, 4}).linear_kind(), LinearKind::Plain);
    EXPECT_EQ(HostTensor(x, {2, 1, 4}, {4, 77, 1}).linear_kind(), LinearKind::Plain);
    EXPECT_EQ(HostTensor(x, {2, 3, 4}, {18, 6, 1}).linear_kind(), LinearKind::Strided);
    EXPECT_EQ(HostTensor(x, {2, 3, 4}, {20, 6, 1}).linear_kind(), LinearKind::Permuted);
    EXPECT_EQ(HostTensor(x, {3, 4}).permuted({1, 0}).linear_kind(), LinearKind::Permuted);
    EXPECT_EQ(HostTensor(x, {4}).broadcast_to({3, 4}).linear_kind(), LinearKind::Permuted);
    EXPECT_THAT(HostTensor(x, {3, 1}).broadcast_to({2, 3, 4}).strides(), ElementsAre(0, 1, 0));
}

TEST(HostTensor, RefusesShapesThatDoNotFit) {
    const std::vector<u32> x(6);
    const HostTensor matrix(x, {2, 3});
    EXPECT_EQ(failure_of([&] { return HostTensor(x, {2, 3}, {4, 1}); }),
              "error: a tensor of shape [2, 3] and strides [4, 1] needs 7 elements, but its memory has 6");
    EXPECT_THAT(failure_of([&] { return HostTensor(x, {2, 3}, {1}); }),
                HasSubstr("one stride for each axis, not [1]"));
    EXPECT_THAT(failure_of([&] { return HostTensor(x, {3}, {u64{1} << 63}); }),
                HasSubstr("spans 2^64 elements"));
    EXPECT_THAT(failure_of([&] { matrix.broadcast_to({u64{1} << 63, 2, 3}); }),
                HasSubstr("has 2^64 elements"));
    EXPECT_THAT(failure_of([&] { matrix.permuted({1, 1}); }), HasSubstr("name each of [0, 1] once"));
    EXPECT_THAT(failure_of([&] { matrix.broadcast_to({3}); }), HasSubstr("fewer axes"));
    EXPECT_THAT(failure_of([&] { matrix.broadcast_to({2, 6}); }), HasSubstr("axis 1 is neither 1 nor 6"));
}

TEST(HostTensor, IsCheckedAtLaunch) {
    const Kernel k = kernel("k", {"t", "a"}, [](TensorMut<u32>, Array<u32>) {});
    std::vector<u32> x(6);
    const HostTensor tensor(x, {6});
    const auto failure = [&](const auto&... arguments) {
        return failure_of<Error>([&] { Device().launch(k, 1, 1, arguments...); });
    };
    EXPECT_THAT(failure(tensor), HasSubstr("takes 2 arguments, not 1"));
    EXPECT_THAT(failure(x, x), HasSubstr("argument `t` must be a tensor"));
    EXPECT_THAT(failure(tensor, tensor), HasSubstr("argument `a` is not a tensor parameter"));
    EXPECT_THAT(failure(HostTensor(std::as_const(x), {6}), x), HasSubstr("the memory passed is const"));
    EXPECT_THAT(failure(HostTensor(Buffer<f32>(6), {6}), x),
                HasSubstr("a buffer of u32, not a buffer of f32"));
    EXPECT_THAT(failure(tensor.broadcast_to({u64{1} << 31, 6}), x),
                HasSubstr("12884901888, which u32 cannot hold"));
}

TEST(Addresses, OfU32AreRefusedInAU64Kernel) {
    EXPECT_THAT(failure_of([] { kernel<u64>("k", [](Tensor<f32>) {}); }),
                HasSubstr("write `Tensor<T, u64>`"));
    EXPECT_THAT(failure_of([] { kernel<u64>("k", [](Array<f32> x) { slice(x, 0, 1); }); }),
                testing::AllOf(HasSubstr("tensor_test.cpp"), HasSubstr("write `slice<u64>(")));
    EXPECT_THAT(failure_of([] { kernel<u64>("k", [](Array<f32> x) { make_view(x, PlainLayout<>(4)); }); }),
                HasSubstr("a layout that gives Value<u64>"));
}

} // namespace
