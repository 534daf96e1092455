#include "model/support.hpp"

#include <cuberef/cuberef.hpp>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum MatrixRole;
using enum MatrixLayout;

using ModelDsl = OnDevice;
CUBEREF_ON_EACH_ENGINE(ModelDsl);

TEST_P(ModelDsl, HasTheScalarsAndClusters) {
    const Kernel unpack = kernel("unpack", [](Array<e2m1x2> x, Value<ue8m0> scale,
                                              ArrayMut<Line<flex32, 2>> out, ArrayMut<e2m1x2> back) {
        cluster_dim(2);
        const auto pair = cast<flex32>(x[CUBE_POS_CLUSTER]);
        out[CUBE_POS] = pair * cast<flex32>(scale) + 0.5;
        back[CUBE_POS] = cast<e2m1x2>(-pair);
    });
    const std::vector<e2m1x2> x{{e2m1(1), e2m1(-3)}, {e2m1(6), e2m1(0.5)}};
    std::vector<flex32> out(8);
    std::vector<e2m1x2> back(4);
    device().launch(unpack, 4, 1, x, ue8m0(4), out, back);
    for (std::size_t i = 0; i < out.size(); ++i)
        EXPECT_EQ(static_cast<f32>(out[i]), (std::array{4.5, -11.5, 24.5, 2.5}[i % 4]));
    EXPECT_EQ(back[2].bits, 0x5A);
}

TEST_P(ModelDsl, MultipliesFragments) {
    const Kernel square = kernel("square", [](Array<f16> x, ArrayMut<f32> out) {
        constexpr MatrixShape shape{2, 2, 2};
        Matrix<f16> a(A, shape);
        Matrix<f16> b(B, shape);
        Matrix<f32> c(Accumulator, shape);
        cmma_load(a, x[0], 2, RowMajor);
        cmma_load(b, x[0], TensorLayout<2>(Line<u32, 2>(2, 2)), {1, 0});
        cmma_fill(c, 100);
        cmma_execute(a, b, c, c);
        cmma_store(c, out[0], 2, ColMajor);
        cmma_cast(c, a);
        cmma_store(c, out[4], TensorLayout<1>(2, 1, ClampMode::Repeat).slice(-1, 4));
    });
    const std::vector<f16> x{f16(1), f16(2), f16(3), f16(4)};
    std::vector<f32> out(7);
    device().launch(square, 1, 32, x, out);
    EXPECT_THAT(out, ElementsAre(105, 111, 111, 125, 2, 3, 0));
}

TEST_P(ModelDsl, MapsTheFragmentOfACube) {
    const Kernel ramp = kernel("ramp", [](Value<i32> step, ArrayMut<i32> out) {
        Matrix<f16> from(Accumulator, {2, 3, 1}, MatrixScope::Cube);
        Matrix<i32> to(Accumulator, {2, 3, 1}, MatrixScope::Cube);
        cmma_fill(from, 100);
        cmma_map(to, from, [&](auto row, auto column, auto element) {
            return cast<i32>(element) + cast<i32>(row) * step + cast<i32>(column);
        });
        cmma_store(to, out[0], 3, RowMajor);
    });
    std::vector<i32> out(6);
    device().launch(ramp, 1, 96, 10, out);
    EXPECT_THAT(out, ElementsAre(100, 101, 102, 110, 111, 112));
}

TEST_P(ModelDsl, MultipliesRegisters) {
    const Kernel gram = kernel("gram", [](ArrayMut<i32> out, ArrayMut<Line<f32, 4>> scaled) {
        const SharedArray<Line<i8, 16>> rows(32);
        store_matrix(rows[UNIT_POS], Line<i8, 16>(0));
        rows[UNIT_POS] = cast<i8>(UNIT_POS % 16);
        const Var<Line<i32, 4>> c = 1;
        const auto a = load_matrix<4>(rows[UNIT_POS]);
        const auto b = load_matrix<2>(rows[UNIT_POS % 8]);
        const auto d = mma_saturating(a, b, mma(a, b, c));
        for (u32 i = 0; i < 4; ++i)
            out[mma_row<i32>(Accumulator, UNIT_POS, i) * 8 + mma_col<i32>(Accumulator, UNIT_POS, i)] = d[i];
        const Value<ue8m0> two = 2;
        store_matrix_transposed(rows[UNIT_POS], load_matrix_transposed<1>(rows[UNIT_POS]));
        scaled[UNIT_POS] = mma_scaled(Line<e4m3, 16>(1), Line<e5m2, 8>(3), Line<f32, 4>(0), two, two);
    });
    std::vector<i32> out(128);
    std::vector<f32> scaled(128);
    device().launch(gram, 1, 32, out, scaled);
    for (std::size_t i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], 1 + 64 * (i / 8) * (i % 8)) << i;
    EXPECT_THAT(scaled, testing::Each(384));
}

TEST(ModelDslErrors, CollectInOrder) {
    const std::string message = failure_of([] {
        kernel("k", [](Value<c32> z, ArrayMut<c32> out) {
            out[0] = floor(z) * z;
            push_validation_error("the tile must be square");
            if_(z < z, [&] { out[1] += z; });
        });
    });
    EXPECT_THAT(message,
                testing::MatchesRegex(".*`floor` is not part of the v1 complex contract for `c32`.\n"
                                      ".*dsl_test.cpp:[0-9]+: error: kernel \"k\": the tile must be square\n"
                                      ".*`<` is not part.*\n.*`\\+=` is not part.*"));
    EXPECT_THAT(failure_of([] { kernel("k", [] { Value<ue8m0>(0); }); }), HasSubstr("0 does not fit ue8m0"));
}

} // namespace
} // namespace cuberef::test
