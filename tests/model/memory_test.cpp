// Slices in .cube, unchecked accesses, unrolled lines, and the lives of shared arrays.
#include "model/support.hpp"

#include <cuberef/cuberef.hpp>

#include <fmt/core.h>

#include <numeric>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<u32> counting(std::size_t count) {
    std::vector<u32> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 100);
    return numbers;
}

class Memory : public OnDevice {
protected:
    /// `x` is 100 to 115.
    static std::vector<u32> run(const std::string& body, std::size_t outputs, DeviceOptions options = {},
                                const std::string& attribute = "") {
        std::vector<u32> out(outputs);
        options.engine = GetParam();
        Device(options).launch(reprinted(attribute + "kernel k(x: [u32], out: mut [u32]) {" + body + "}"), 1,
                               1, counting(16), out);
        return out;
    }
};
CUBEREF_ON_EACH_ENGINE(Memory);

TEST_P(Memory, SlicesNestAndAreLimitedToTheirSource) {
    for (const char* attribute : {"", "#[address(u64)]"})
        EXPECT_THAT(
            run(R"(let a = x[2..10]; let b = a[1..=99]; let lines = view::<u32x2>(b); let to = out[1..];
            out[0] = b[0];
            to[0] = len(b) as u32;
            to[1] = len(a[9..]) as u32;
            to[2] = a[..3][4];
            to[3] = lines[1][1];
            to[4] = len(lines) as u32;
            atomic_add(to[5..][0], 7);)",
                7, {}, attribute),
            ElementsAre(103, 7, 0, 106, 105, 3, 7));
}

TEST_P(Memory, BulkCopiesMoveElementsInOrder) {
    const auto expected = ElementsAre(103, 104, 105, 115, 0, 9);
    EXPECT_THAT(run("local a: [u32; 3]; copy_bulk(x[3..6], a); copy_bulk(a, out); out[4] = 9; out[5] = 9;"
                    "copy_bulk(x[15], out[3], 2); if x[0] == 100 { unreachable(); } out[0] = 0;",
                    6),
                expected);
    const Kernel copies = kernel("copies", [](Array<u32> x, ArrayMut<u32> out) {
        const LocalArray<u32> a(3);
        copy_bulk(slice(x, 3, 6), a);
        copy_bulk(a, out);
        copy_bulk(x[15], out[3], 2);
        if_(x[0] == 100, [] { unreachable_(); });
        out[0] = 0;
    });
    std::vector<u32> out(6, 9);
    device().launch(copies, 1, 1, counting(16), out);
    EXPECT_THAT(out, expected);
}

TEST_P(Memory, UncheckedAccessesAreNeitherClampedNorReported) {
    const std::string body = "out[0] = x[20]; out[1] = read_unchecked(x[20]); out[2] = read_unchecked(x[1]);"
                             "write_unchecked(out[3], 1); write_unchecked(out[9], 2);";
    EXPECT_THAT(run(body, 4, {.bounds = Bounds::Clamp}), ElementsAre(115, 0, 101, 1));
    const Kernel strays = kernel("strays", [](Array<u32> x, ArrayMut<u32> out) {
        const auto all = make_view(x, PlainLayout<>(4));
        out[0] = all.read_unchecked(1) + all.read_unchecked(20) + all.read(21);
        make_view(out, PlainLayout<>(1)).write_unchecked(5, 1);
    });
    std::vector<u32> out(1);
    EXPECT_THAT(Device({.engine = GetParam(), .bounds = Bounds::Validate})
                    .launch(strays, 1, 1, counting(4), out)
                    .messages,
                ElementsAre(HasSubstr("at 21")));
    EXPECT_EQ(out[0], 101);
}

// The buffers end inside the second line, after two of its three pieces.
TEST_P(Memory, AnUnrolledLineStraysAsAWhole) {
    const std::string body = R"(let from = view::<u32x12>(x); let to = view::<u32x12>(out);
        let mut v = from[x[1] - 100] + from[0];
        v[x[5] - 100] = vector_sum(v);
        to[0] = v;
        to[1] = v + v[x[9] - 100];
        to[0x55555556] = v;)";
    for (const Bounds bounds : {Bounds::Checked, Bounds::Clamp}) {
        std::vector<u32> expected = counting(12);
        if (bounds == Bounds::Clamp)
            for (u32& lane : expected)
                lane *= 2;
        expected[5] = std::reduce(expected.begin(), expected.end());
        expected.resize(20);
        for (const char* profile : {"default", "webgpu"})
            EXPECT_EQ(run(body, 20, {.profile = profile, .bounds = bounds}), expected) << profile;
    }
    const Kernel wide = reprinted("kernel k(x: [u32], out: mut [u32]) {" + body + "}");
    const std::string listing = device("webgpu").listing(wide, 1, Listing::Lowered);
    EXPECT_THAT(listing, HasSubstr("view::<u32x4>(out)"));
    EXPECT_THAT(listing, testing::Not(HasSubstr("view::<u32x12>(out)[")));
}

TEST_P(Memory, NarrowAtomicsSurviveALoweredListing) {
    const Kernel narrow = reprinted(R"(kernel k(a: mut [i8], h: mut [f16], out: mut [i32]) {
        out[UNIT_POS] = atomic_min(a[0], -(UNIT_POS as i8)) as i32 + atomic_add(a[1], -1) as i32;
        atomic_store(a[2], -7);
        atomic_add(h[0], 0.5);
    })");
    for (const Kernel& form : {narrow, reprinted(device().listing(narrow, 3, Listing::Lowered))}) {
        std::vector<i8> a{5, 0, 0};
        std::vector<f16> h{f16(1)};
        std::vector<i32> out(3);
        device().launch(form, 1, 3, a, h, out);
        EXPECT_THAT(a, ElementsAre(-2, -3, -7));
        EXPECT_THAT(out, ElementsAre(5, -1, -3));
        EXPECT_EQ(static_cast<f32>(h[0]), 2.5F);
    }
}

TEST_P(Memory, AFreedArrayMakesRoom) {
    const auto body = [](std::string_view between) {
        return fmt::format("shared a: [u32; 3000]; #[align(1024)] shared b: [u32; 3000];"
                           "a[0] = 5; let v = a[0]; {} b[0] = v; out[0] = b[0];",
                           between);
    };
    EXPECT_THAT(run(body("free(a);"), 1, {.profile = "webgpu"}), ElementsAre(5));
    EXPECT_THAT(failure_of<LaunchError>([&] { run(body(""), 1, {.profile = "webgpu"}); }),
                HasSubstr("24288 bytes of shared memory"));
    EXPECT_THAT(failure_of([&] { run(body("free(a); a[1] = 0;"), 1); }),
                HasSubstr("`a` is used after `free`"));
}

TEST(Views, CheckTheRankAndStridesOfTheirTensor) {
    using Wide = Tensor<Line<u32, 4>>;
    const Kernel rows = kernel("rows", {"x"}, [](Wide x) { fixed_dim_view<2>(x); });
    const Kernel linear = kernel("linear", {"x"}, [](Wide x) { linear_view(x); });
    const std::vector<u32> x(64);
    const auto failure = [](const Kernel& launched, const HostTensor& tensor) {
        return failure_of([&] { Device().launch(launched, 1, 1, tensor); });
    };
    for (const Kernel& form : {rows, reprinted(text::print(rows.ir()))}) {
        EXPECT_EQ(failure(form, HostTensor(x, {4, 8}, {12, 1})), "nothing was thrown");
        EXPECT_THAT(failure(form, HostTensor(x, {2, 4, 8})), HasSubstr("`x` must have 2 axes, not 3"));
        EXPECT_THAT(failure(form, HostTensor(x, {4, 8}, {10, 1})), HasSubstr("strides [10, 1]"));
        EXPECT_THAT(failure(form, HostTensor(x, {4, 6})), HasSubstr("is viewed in lines of 4"));
    }
    EXPECT_EQ(failure(linear, HostTensor(x, {4, 6})), "nothing was thrown");
    EXPECT_THAT(failure(linear, HostTensor(x, {8, 8}).permuted({1, 0})),
                HasSubstr("needs a last stride of 1"));
}

TEST(ValidationErrors, OfACubeFileAreListedWithTheOthers) {
    EXPECT_THAT(parse_error("kernel k(z: c32) { push_validation_error(\"too wide\");\nlet w = floor(z); }"),
                testing::AllOf(HasSubstr("too wide"), HasSubstr("`floor` is not part")));
}

} // namespace
} // namespace cuberef::test
