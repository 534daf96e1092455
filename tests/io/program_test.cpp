#include "support/failure.hpp"
#include "support/npy_bytes.hpp"
#include "support/scratch_folder.hpp"

#include <cuberef/cuberef.hpp>

#include <gmock/gmock.h>

#include <cfenv>

namespace cuberef::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::vector<T> values_of(const RawBuffer& raw) {
    const Buffer<T> buffer(raw);
    return std::vector<T>(buffer.begin(), buffer.end());
}

template <class T>
std::vector<T> make(const std::string& value, const std::string& name = "x") {
    Program program = Program::parse("kernel k(" + name + ": [" + to_string(scalar_of<T>) + "]) {}");
    program.set_argument(name, value);
    return values_of<T>(program.make_inputs()[0]);
}

template <class T>
std::set<double> distinct(const std::string& value) {
    std::set<double> seen;
    for (const T element : make<T>(value))
        seen.insert(static_cast<double>(element));
    return seen;
}

TEST(LaunchValues, Plain) {
    EXPECT_THAT(make<i8>("[-128, 0x7f, +1]"), ElementsAre(-128, 127, 1));
    EXPECT_THAT(make<bool>("[true, false]"), ElementsAre(true, false));
    EXPECT_THAT(make<c64>("[1.5, c64(2, -3)]"), ElementsAre(c64(1.5, 0), c64(2, -3)));
    EXPECT_THAT(make<f64>("zeros(2)"), ElementsAre(0, 0));
    EXPECT_THAT(make<u16>("uninit(2)"), ElementsAre(0xFFFF, 0xFFFF));
    EXPECT_THAT(make<c32>("iota(2)"), ElementsAre(c32(0), c32(1)));
    EXPECT_THAT(distinct<f16>("iota(3)"), ElementsAre(0, 1, 2));
    EXPECT_EQ(make<u8>("iota(258)").back(), 1);
    EXPECT_TRUE(make<u8>("[]").empty());
    EXPECT_TRUE(make<u8>("sorted(0, 0, 1)").empty());
}

TEST(LaunchValues, RandomOnesFillTheirRangeAndExcludeItsEnd) {
    for (const std::string kind : {"uniform", "sorted"}) {
        EXPECT_THAT(distinct<i8>(kind + "(500, -2, 2)"), ElementsAre(-2, -1, 0, 1));
        EXPECT_THAT(distinct<bool>(kind + "(500, 0, 2)"), ElementsAre(0, 1));
        EXPECT_EQ(distinct<u8>(kind + "(9000, 0, 256)").size(), 256U);
        EXPECT_THAT(distinct<f16>(kind + "(500, 2048, 2054)"), ElementsAre(2048, 2050, 2052));
        EXPECT_THAT(distinct<f16>(kind + "(500, 2048.5, 2054.5)"), ElementsAre(2050, 2052));
        EXPECT_THAT(distinct<f32>(kind + "(500, -16777220, -16777216)"), ElementsAre(-16777220, -16777218));
        EXPECT_THAT(make<f64>(kind + "(500, 1, 1.0000000000000002)"), Each(1.0));
        const std::set<double> widest = distinct<f64>(kind + "(500, f64::MIN, f64::MAX)");
        EXPECT_EQ(widest.size(), 500U);
        EXPECT_GT(*widest.rbegin(), 1e308);
        EXPECT_GT(*distinct<u64>(kind + "(500, 0, 18446744073709551616)").rbegin(), 1.8e19);
    }
}

TEST(LaunchValues, RandomOnesAreEven) {
    for (const std::string kind : {"uniform", "sorted"}) {
        std::array<int, 10> bins{};
        for (const f32 value : make<f32>(kind + "(100000, -5, 5)"))
            ++bins.at(static_cast<std::size_t>(value + 5.0));
        for (const int count : bins)
            EXPECT_NEAR(count, 10000, 400) << kind;
    }
}

TEST(LaunchValues, SortedOnesAscend) {
    EXPECT_TRUE(std::ranges::is_sorted(make<f64>("sorted(50000, -1, 3)")));
    EXPECT_TRUE(std::ranges::is_sorted(make<i64>("sorted(50000, i64::MIN, i64::MAX)")));
}

// The expected values come from SplitMix64 written separately in Python.
TEST(LaunchValues, RandomOnesAreTheSameOnEveryHost) {
    EXPECT_THAT(make<u32>("uniform(3, 0, 1000000)"), ElementsAre(371954, 471273, 511705));
    for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
        std::fesetround(mode);
        EXPECT_THAT(make<f32>("uniform(3, -1, 1)"),
                    ElementsAre(-0.256091356F, -0.0574533343F, 0.0234118681F));
    }
    EXPECT_NE(make<u32>("uniform(3, 0, 1000000)", "y"), make<u32>("uniform(3, 0, 1000000)"));
}

TEST(LaunchValues, AnAbsurdSizeIsALaunchError) {
    for (const char* value : {"zeros(18446744073709551615)", "sorted(1_000_000_000_000_000, 0, 1)"})
        EXPECT_THAT(failure_of<LaunchError>([&] { make<f64>(value); }), HasSubstr("(argument `x`)"));
}

TEST(Program, RunsItsLaunchBlockWithFilesBesideIt) {
    const ScratchFolder folder;
    folder.write("inner/x.npy", npy_bytes("<f4", "(2,)", bytes_of<f32>({1, 2})));
    const Program program = Program::load(folder.write("inner/k.cube", R"(
        kernel scale(a: f32, x: [f32], out: mut [f32]) { out[ABSOLUTE_POS] = a * x[ABSOLUTE_POS]; }
        launch cubes(2) dim(1, 1) { out = zeros(2); a = 2.5; x = "x.npy"; })"));
    EXPECT_EQ(program.cubes(), Dim3(2));
    EXPECT_EQ(program.dim(), Dim3(1));
    const std::vector<RawBuffer> inputs = program.make_inputs();
    const std::vector<Argument> arguments = program.arguments(inputs);
    Device().launch(program.kernel(), 2, 1, std::span(arguments));
    EXPECT_THAT(values_of<f32>(inputs[2]), ElementsAre(2.5, 5));
    EXPECT_THROW(program.arguments({}), InputError);
}

TEST(Program, ACopyKeepsItsOwnLaunch) {
    const Program original = Program::parse("kernel k(n: u32, x: [u8]) {} launch dim(4) { n = 1; }");
    Program changed = original;
    changed.set_cubes({2, 1, 3});
    changed.set_argument("n", "0x10");
    changed.set_argument("x", "/data/a \"b\" (1).npy");
    EXPECT_EQ(original.launch_block(), "\nlaunch dim(4) {\n    n = 1;\n}\n");
    const std::string block = changed.launch_block();
    EXPECT_EQ(block,
              "\nlaunch cubes(2, 1, 3) dim(4) {\n    n = 0x10;\n    x = \"/data/a \\\"b\\\" (1).npy\";\n}\n");
    EXPECT_EQ(Program::parse("kernel k(n: u32, x: [u8]) {}" + block).launch_block(), block);
}

} // namespace
} // namespace cuberef::test
