#include "on_device.hpp"

#include <cuberef/cuberef.hpp>

namespace cuberef::test {
namespace {

using testing::ElementsAre;

CUBEREF_ON_DEVICE(Print);

TEST_P(Print, SpellsValuesAsCDoes) {
    const Kernel k = parse(R"(kernel k(i: i32, x: f32) {
        print("%d|%5i|%-5d|%+05d|%.3d|%x|%#X|%o", i, i, i, -i, i, i as i8, 255u16, 8);
        print("%d %llu %lld %d 100%%", u64::MAX, u64::MAX, i64::MIN, i < 0);
        print("%f %8.2f %e %g %G %.0f", x, x as f16, x as bf16, x as e4m3, 1e-10f64, x as tf32);
        print("%f %f %f\n", x / 0.0, -sqrt(-x), -0.0);
        print("");
    })");
    for (const Bounds bounds : {Bounds::Checked, Bounds::Validate, Bounds::Clamp, Bounds::Unchecked})
        EXPECT_THAT(device({.bounds = bounds}).launch(k, 1, 1, -42, 2.5F).messages,
                    ElementsAre("-42|  -42|-42  |+0042|-042|d6|0XFF|10",
                                "18446744073709551615 18446744073709551615 -9223372036854775808 1 100%",
                                "2.500000     2.50 2.500000e+00 2.5 1E-10 2", "inf nan -0.000000", ""));
}

TEST_P(Print, FollowsCubesBarriersPlanesAndUnits) {
    const Kernel k = parse(R"(kernel k() {
        for round in 0..2 {
            print("a %u %u", round, ABSOLUTE_POS);
            if UNIT_POS % 2 == 1 { print("b %u %u", round, ABSOLUTE_POS); }
            sync_cube();
        }
    })");
    std::vector<std::string> expected;
    for (u32 cube = 0; cube < 20; ++cube)
        for (u32 round = 0; round < 2; ++round)
            for (u32 first = cube * 12; first < (cube + 1) * 12; first += 4) {
                for (u32 i = first; i < first + 4; ++i)
                    expected.push_back(fmt::format("a {} {}", round, i));
                for (u32 i = first + 1; i < first + 4; i += 2)
                    expected.push_back(fmt::format("b {} {}", round, i));
            }
    for (const unsigned threads : {1U, 7U})
        EXPECT_EQ(device({.threads = threads, .plane = 4}).launch(k, 20, 12).messages, expected);
}

TEST_P(Print, WorksFromCppBesideValidation) {
    const Kernel k = kernel("k", {"x"}, [](Array<f32> x) {
        print("%u: %.1f %d", UNIT_POS, x[UNIT_POS], -3);
        print("end");
    });
    const std::vector<f32> x{1.5F};
    EXPECT_THAT(device({.bounds = Bounds::Validate}).launch(k, 1, 2, x).messages,
                ElementsAre("[VALIDATION k]: Encountered OOB read in x at 1, length is 1", "0: 1.5 -3",
                            "1: 0.0 -3", "end", "end"));
}

TEST(PrintFormat, IsCheckedWhenTheKernelIsBuilt) {
    const auto refused = [](const std::string& arguments, const std::string& cause) {
        EXPECT_THAT([&] { parse("kernel k() { print(" + arguments + "); }"); },
                    fails_with<InputError>(cause));
    };
    for (const std::string format : {"%s", "%n", "%p", "%*d", "%1$d", "%", "%1000d", "%.1000f"})
        refused('"' + format + "\", 1", "conversion 1 of the format is not one of");
    refused(R"("%d %d", 1)", "conversion 2 of the format has no value");
    refused(R"("%d", 1, 2)", "no conversion for value 2");
    refused(R"("%d", 1.5)", "`%d` cannot print value 1, which is f32");
    refused(R"("%u", -1)", "which is i32");
    refused(R"("%f", 1)", "which is u32");
    refused(R"("%f", f32x2(1))", "which is f32x2");
    refused(R"("%f", c32(1, 2))", "which is c32");
    refused(R"("\q")", "a format's escapes are");
    refused("1", "expected a format in quotes");
    refused('"' + std::string(4097, 'a') + '"', "at most 4096 bytes");
    EXPECT_THAT([] { kernel("k", [] { print("%f", UNIT_POS); }); }, fails_with<InputError>("which is u32"));
}

} // namespace
} // namespace cuberef::test
