#include "capi/owned.hpp"

#include <numeric>

namespace cuberef::test {
namespace {

using testing::ElementsAre;

constexpr const char* doubles = "kernel doubles(x: mut [f32]) { x[UNIT_POS] *= 2.0; }";
constexpr const char* gathers = R"(
kernel gathers(x: Tensor<f32>, out: mut [f32]) {
    out[UNIT_POS] = x[UNIT_POS / shape(x, 1) * stride(x, 0) + UNIT_POS % shape(x, 1) * stride(x, 1)];
})";

class CApiTensors : public testing::Test {
protected:
    CApiTensors() { std::iota(x.begin(), x.end(), 0.0F); }

    std::vector<float> gathered(const Described& tensor) {
        std::vector<float> out(tensor.shape[0] * tensor.shape[1]);
        const auto count = static_cast<std::uint32_t>(out.size());
        EXPECT_EQ(launch(gathers, count, {tensor, {out.data(), float32, {count}}}).status, CUBEREF_OK)
            << cuberef_last_error();
        return out;
    }

    std::vector<float> x = std::vector<float>(8);
};

TEST_F(CApiTensors, AByteOffsetAndTheShapeBoundWhatIsTouched) {
    for (const char* engine : {"interp", "auto"})
        ASSERT_EQ(launch(doubles, 8, {{x.data(), float32, {3}, {}, 8}}, {{"engine", engine}}).status,
                  CUBEREF_OK);
    EXPECT_THAT(x, ElementsAre(0, 1, 8, 12, 16, 5, 6, 7));
}

TEST_F(CApiTensors, AContiguousTensorOfAnyShapeIsABuffer) {
    ASSERT_EQ(launch(doubles, 8, {{x.data(), float32, {2, 1, 2}, {2, -7, 1}}}).status, CUBEREF_OK);
    ASSERT_EQ(launch(doubles, 8, {{x.data(), {kDLFloat, 32, 2}, {3}}}).status, CUBEREF_OK);
    ASSERT_EQ(launch(doubles, 8, {{nullptr, float32, {4, 0}, {9, 9}}}).status, CUBEREF_OK);
    EXPECT_THAT(x, ElementsAre(0, 4, 8, 12, 8, 10, 6, 7));
}

TEST_F(CApiTensors, ATensorParameterKeepsItsStrides) {
    EXPECT_THAT(gathered({x.data(), float32, {2, 3}}), ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(gathered({x.data(), float32, {3, 2}, {1, 3}}), ElementsAre(0, 3, 1, 4, 2, 5));
    EXPECT_THAT(gathered({x.data(), float32, {2, 2}, {4, 2}, 4}), ElementsAre(1, 3, 5, 7));
    EXPECT_THAT(gathered({x.data(), float32, {2, 2}, {0, 1}}), ElementsAre(0, 1, 0, 1));
}

TEST_F(CApiTensors, EveryTypeHasADtype) {
    const std::vector<std::pair<std::string, DLDataType>> types{
        {"bool", {6, 8, 1}},  {"i8", {0, 8, 1}},    {"u64", {1, 64, 1}},   {"f16", {2, 16, 1}},
        {"bf16", {4, 16, 1}}, {"tf32", {2, 32, 1}}, {"c32", {5, 64, 1}},   {"c64", {5, 128, 1}},
        {"e4m3", {10, 8, 1}}, {"e5m2", {12, 8, 1}}, {"ue8m0", {14, 8, 1}}, {"e2m1x2", {17, 4, 2}},
        {"e3m2", {1, 8, 1}}};
    for (const auto& [name, dtype] : types) {
        const std::string text = "kernel k(x: [" + name + "], n: mut [u32]) { n[0] = len(x); }";
        const DLDataType own = cuberef_kernel_parameters(parse(text).get(), nullptr)->dtype;
        EXPECT_EQ(std::tie(own.code, own.bits, own.lanes), std::tie(dtype.code, dtype.bits, dtype.lanes))
            << name;
        std::uint32_t count = 0;
        EXPECT_EQ(launch(text, 1, {{x.data(), dtype, {2}}, {&count, uint32}}).status, CUBEREF_OK) << name;
        EXPECT_EQ(count, 2) << name;
    }
}

TEST_F(CApiTensors, BytesStandForBoolAndTheSmallFloats) {
    std::uint8_t one = 0x38, yes = 1;
    ASSERT_EQ(launch("kernel k(a: e4m3, b: bool, out: mut [f32]) { out[0] = a as f32 + b as f32; }", 1,
                     {{&one, uint8}, {&yes, uint8, {1}}, {x.data(), float32}})
                  .status,
              CUBEREF_OK);
    EXPECT_EQ(x[0], 2);
}

TEST_F(CApiTensors, WhatCannotBeUsedInPlaceIsRefused) {
    constexpr std::int64_t huge = std::int64_t{1} << 62;
    const std::vector<std::pair<Described, std::string>> cases{
        {{x.data(), {kDLFloat, 64, 1}, {4}},
         "argument `x` holds f32, so its dtype must be float32, not float64"},
        {{x.data(), uint32, {4}}, "must be float32, not uint32"},
        {{x.data(), {kDLFloat, 32, 0}, {4}}, "not float32x0"},
        {{x.data(), {99, 8, 1}, {4}}, "not code 99 with 8 bits"},
        {{x.data(), float32, {4}, {}, 0, kDLCUDA}, "is on a device of type 2"},
        {{x.data(), float32, {4}, {2}}, "a buffer must be contiguous"},
        {{x.data(), float32, {2, 2}, {1, 2}}, "a buffer must be contiguous"},
        {{x.data(), float32, {4}, {-1}, 12}, "negative stride -1 on axis 0"},
        {{x.data(), float32, {-4}}, "negative extent"},
        {{x.data(), float32, {huge, huge}}, "larger than any memory"},
        {{x.data(), float32, {huge}}, "past the end of the address space"},
        {{x.data(), float32, {4}, {}, ~std::uint64_t{3}}, "past the end of the address space"},
        {{x.data(), float32, {4}, {}, 2}, "is not aligned to 4 bytes"},
        {{x.data(), float32, std::vector<std::int64_t>(65, 1)}, "has 65 axes"},
        {{nullptr, float32, {4}, {}, 16}, "its data is a null pointer"}};
    for (const auto& [tensor, message] : cases) {
        const Launched launched = launch(doubles, 4, {tensor});
        expect_error(launched.status, message);
        EXPECT_EQ(launched.report, nullptr);
    }
    EXPECT_THAT(x, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
    expect_error(launch(doubles, 4, {}).status, "a tensor for each parameter: 1, not 0");
    expect_error(launch("kernel k(a: f32) {}", 1, {{x.data(), float32, {2}}}).status,
                 "must have one element");
    expect_error(launch("kernel k(a: Tensor<f32>) {}", 1, {{x.data(), {kDLFloat, 32, 2}, {2}}}).status,
                 "one lane");
}

} // namespace
} // namespace cuberef::test
