#include "ir/float_format.hpp"
#include "model/support.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <cmath>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Scalars = OnDevice;
CUBEREF_ON_EACH_ENGINE(Scalars);

TEST_P(Scalars, CastsMatchTheCard) {
    const std::vector<Column> columns = read_columns("h100_casts.bin");
    ASSERT_EQ(columns.size(), 40);
    Column input;
    for (const Column& recorded : columns) {
        if (recorded.name == "input") {
            input = recorded;
            continue;
        }
        const Scalar to = recorded.data.element();
        const Column result{"", RawBuffer(to, input.data.size())};
        const Kernel kernel = reprinted(fmt::format(
            "kernel k(x: [{0}], out: mut [{1}]) {{ out[ABSOLUTE_POS] = x[ABSOLUTE_POS] as {1}; }}",
            input.type(), result.type()));
        device().launch(kernel, 64, 64, input.data, result.data);
        for (std::size_t i = 0; i < input.data.size(); ++i) {
            const bool canonical = to != Scalar::TF32 && std::isnan(decode_float(to, recorded.bits(i)));
            const u64 expected = canonical ? ir::float_format(to).canonical_nan() : recorded.bits(i);
            ASSERT_EQ(result.bits(i), expected)
                << input.type() << " " << input.bits(i) << " as " << result.type();
            if (to == Scalar::TF32) continue;
            ASSERT_EQ(encode_float(to, decode_float(input.data.element(), input.bits(i))), expected)
                << "on the host, " << input.type() << " " << input.bits(i) << " as " << result.type();
        }
    }
}

TEST_P(Scalars, PackedCastsPutTheFirstLaneLow) {
    const std::vector<f32> x{0.5, -6, 2.4F, 100};
    std::vector<u8> bytes(3);
    std::vector<f32> back(4);
    device().launch(reprinted(R"(kernel k(x: [f32x4], bytes: mut [u8], back: mut [f32x4]) {
        let packed: e2m1x2x2 = x[0] as e2m1x2;
        view::<e2m1x2x2>(bytes)[0] = packed;
        view::<e2m1x2>(bytes)[2] = 1.5 as e2m1x2;
        back[0] = packed as f32;
        back[0][0] = (packed[0] as e2m1)[0] as f32 + (packed[0] == 0xF1) as f32;
    })"),
                    1, 1, x, bytes, back);
    EXPECT_THAT(bytes, ElementsAre(0xF1, 0x74, 0x33));
    EXPECT_THAT(back, ElementsAre(1.5, -6, 2, 6));
}

TEST_P(Scalars, AliasesOfF32ComputeAsIt) {
    std::vector<flex32> total(1);
    std::vector<f32> out(4);
    device().launch(reprinted(R"(kernel k(t: tf32, total: mut [flex32], out: mut [f32]) {
        let mut x = 2flex32;
        for i in 0..UNIT_POS { x = sqrt(x); }
        atomic_add(total[0], plane_max(x));
        if UNIT_POS == 1 { out[0] = x as f32; out[1] = (t * 3) as f32; out[2] = 1.1 as tf32 as f32; out[3] = 2049 as tf32 as f32; }
    })"),
                    1, 2, tf32(1.1), total, out);
    EXPECT_EQ(static_cast<f32>(total[0]), 4);
    EXPECT_THAT(out, ElementsAre(std::sqrt(2.0F), 1.1F * 3, 1126.0F / 1024, 2050));
}

TEST_P(Scalars, IntegersRoundUpToAScale) {
    const std::vector<i64> x{0, 1, -3, (i64{1} << 60) + 1};
    std::vector<u8> out(4);
    device().launch(
        reprinted("kernel k(x: [i64x4], out: mut [u8]) { view::<ue8m0x4>(out)[0] = x[0] as ue8m0; }"), 1, 1,
        x, out);
    EXPECT_THAT(out, ElementsAre(0, 127, 129, 188));
}

TEST_P(Scalars, ClustersTileTheLaunch) {
    const Kernel kernel = reprinted(R"(#[cluster(2, 3)] kernel k(out: mut [u32x4]) {
        out[CUBE_POS] = u32x4(CUBE_POS_CLUSTER, CUBE_POS_CLUSTER_Y, CUBE_CLUSTER_DIM, CUBE_CLUSTER_DIM_X);
    })");
    std::vector<u32> out(96);
    device().launch(kernel, {4, 6}, 1, out);
    for (std::size_t cube = 0; cube < 24; ++cube) {
        const std::size_t y = cube / 4 % 3;
        EXPECT_THAT(std::span(out).subspan(4 * cube, 4), ElementsAre(cube % 2 + 2 * y, y, 6, 2));
    }
    EXPECT_THAT(failure_of<LaunchError>([&] { device().launch(kernel, {4, 4}, 1, out); }),
                HasSubstr("4 cubes along y do not make whole clusters of 3"));
    EXPECT_THAT(failure_of<LaunchError>([&] { device("hip").launch(kernel, {4, 6}, 1, out); }),
                HasSubstr("6 cubes per cluster is over the hip profile's limit of 1"));
    EXPECT_THAT(parse_error("#[cluster(0)] kernel k() {}"), HasSubstr("a cluster has 1 to 1024 cubes"));
}

TEST(ScalarLiterals, FitOrSayWhyNot) {
    const auto error = [](const std::string& statement) {
        return parse_error("kernel k() {" + statement + "}");
    };
    EXPECT_THAT(error("let x: e2m1 = 8;"), HasSubstr("8 does not fit e2m1"));
    EXPECT_THAT(error("let x: e3m2 = nan;"), HasSubstr("nan does not fit e3m2"));
    EXPECT_THAT(error("let x: ue8m0 = 0;"), HasSubstr("0 does not fit ue8m0"));
    EXPECT_THAT(error("let x: ue8m0 = -2;"), HasSubstr("-2 does not fit ue8m0"));
    EXPECT_THAT(error("let x: e2m1x2 = 1.5;"), HasSubstr("e2m1x2 is written as its byte"));
    EXPECT_THAT(error("let x = f32x3(1) as e2m1x2;"), HasSubstr("the numbers of lanes differ"));
    EXPECT_THAT(error("let x = e2m1x2x64(1) as f32;"), HasSubstr("a line has at most 64 lanes"));
}

TEST(ScalarLiterals, FillLaunchValues) {
    const Program program =
        Program::parse(R"(kernel k(a: [e2m3], b: [e2m1x2], c: [ue8m0], d: [e2m1], e: [ue8m0]) {}
        launch cubes(1) dim(1) { a = [1, -7.5]; b = [0x21, 255]; c = [0.5, 3]; d = iota(4); e = uniform(50, 2, 8); })");
    const std::vector<RawBuffer> buffers = program.make_inputs();
    const auto bytes = [&](std::size_t i) {
        return std::span(reinterpret_cast<u8*>(buffers[i].bytes().data()), buffers[i].size());
    };
    EXPECT_THAT(bytes(0), ElementsAre(0x08, 0x3F));
    EXPECT_THAT(bytes(1), ElementsAre(0x21, 0xFF));
    EXPECT_THAT(bytes(2), ElementsAre(126, 129));
    EXPECT_THAT(bytes(3), ElementsAre(0, 2, 4, 5));
    EXPECT_THAT(bytes(4), testing::Each(testing::AnyOf(128, 129)));
}

} // namespace
} // namespace cuberef::test
