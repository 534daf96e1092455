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

/// A float of 8 bits or fewer, by its definition.
struct SmallFloat {
    std::string name;
    int exponent_bits, mantissa_bits, bias;
    u32 largest_code;

    bool is_scale() const { return mantissa_bits == 0; }
    u32 sign() const { return 1U << (exponent_bits + mantissa_bits); }
    long double magnitude(u32 code) const {
        const int field = static_cast<int>(code >> mantissa_bits);
        const u32 fraction = code & ((1U << mantissa_bits) - 1);
        if (field == 0 && !is_scale()) return std::ldexp(1.0L * fraction, 1 - bias - mantissa_bits);
        return std::ldexp(1.0L * (fraction + (1U << mantissa_bits)), field - bias - mantissa_bits);
    }
    u32 code_of(long double x) const {
        u32 code = 0;
        while (code < largest_code && magnitude(code) < std::abs(x))
            ++code;
        if (is_scale()) return code;
        if (code > 0) {
            const long double middle = (magnitude(code - 1) + magnitude(code)) / 2;
            if (std::abs(x) < middle || (std::abs(x) == middle && code % 2 == 1)) --code;
        }
        return code | (x < 0 ? sign() : 0);
    }
};

template <class Integer>
void expect_integer_casts(const Device& device) {
    using Limits = std::numeric_limits<Integer>;
    std::vector<Integer> x{Limits::min(), Limits::max()};
    for (int i = -40; i < 40; ++i)
        for (const int scale : {1, 16, 4096})
            x.push_back(static_cast<Integer>(i * scale));
    x.resize(256, 7);
    for (const SmallFloat& format : std::vector<SmallFloat>{{"e4m3", 4, 3, 7, 0x7E},
                                                            {"e5m2", 5, 2, 15, 0x7B},
                                                            {"e2m3", 2, 3, 1, 31},
                                                            {"e3m2", 3, 2, 3, 31},
                                                            {"e2m1", 2, 1, 1, 7},
                                                            {"ue8m0", 8, 0, 127, 254}}) {
        std::vector<u8> codes(256);
        std::vector<Integer> back(256);
        device.launch(reprinted(fmt::format(R"(kernel k(x: [{0}], codes: mut [u8], back: mut [{0}]) {{
            codes[UNIT_POS] = reinterpret::<u8>(x[UNIT_POS] as {1});
            back[UNIT_POS] = reinterpret::<{1}>(UNIT_POS as u8) as {0};
        }})",
                                            to_string(scalar_of<Integer>), format.name)),
                      1, 256, x, codes, back);
        for (u32 i = 0; i < 256; ++i) {
            ASSERT_EQ(codes[i], format.code_of(x[i])) << +x[i] << " as " << format.name;
            if (i >= 2 * format.sign() || i % format.sign() > format.largest_code) continue;
            const long double value = format.magnitude(i % format.sign()) * (i < format.sign() ? 1 : -1);
            ASSERT_EQ(back[i],
                      static_cast<Integer>(std::clamp<long double>(value, Limits::min(), Limits::max())))
                << format.name << " " << i;
        }
    }
}

TEST_P(Scalars, SmallFloatsConvertToAndFromIntegers) {
    expect_integer_casts<i8>(device());
    expect_integer_casts<u8>(device());
    expect_integer_casts<i16>(device());
    expect_integer_casts<u16>(device());
    expect_integer_casts<i32>(device());
    expect_integer_casts<u32>(device());
    expect_integer_casts<i64>(device());
    expect_integer_casts<u64>(device());
}

TEST_P(Scalars, AliasesAndPairsConvertToAndFromIntegers) {
    const std::vector<i64> x{2049, -2051, 16777217, 5};
    std::vector<i64> out(12);
    device().launch(reprinted(R"(kernel k(x: [i64x4], out: mut [i64x4]) {
        out[0] = x[0] as tf32 as i64;
        out[1] = x[0] as flex32 as i64;
        out[2] = x[0] as e2m1x2 as i64;
    })"),
                    1, 1, x, out);
    EXPECT_THAT(out, ElementsAre(2050, -2052, 16777216, 5, 2049, -2051, 16777216, 5, 6, -6, 6, 4));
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
