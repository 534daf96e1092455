#include "model/support.hpp"
#include "support/scratch_folder.hpp"

#include <fmt/core.h>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

std::string refusal(const std::string& profile, const std::string& body) {
    const Kernel kernel(text::parse_kernel("kernel k() {" + body + "}"));
    // A profile that has accepted the kernel must not speak for another.
    Device({.engine = Engine::Interp}).launch(kernel, 1, 32);
    return failure_of<LaunchError>(
        [&] { Device({.engine = Engine::Interp, .profile = profile}).launch(kernel, 1, 32); });
}

TEST(Features, AProfileRefusesWhatItsDeviceLacks) {
    struct Case {
        std::string body, lacking, what, having;
    };
    for (const auto& [body, lacking, what, having] : std::vector<Case>{
             {"let x = UNIT_POS as f64;", "metal", "f64", "hip"},
             {"shared s: [u8x4; 1];", "webgpu", "u8", "metal"},
             {"shared s: [f32; 1]; atomic_add(s[0], 1);", "webgpu", "`atomic_add` on f32", "metal"},
             {"shared s: [f32; 1]; atomic_max(s[0], 1);", "cuda", "`atomic_max` on f32", "default"},
             {"shared s: [u64; 1]; atomic_or(s[0], 1);", "metal", "`atomic_or` on u64", "h100"},
             {"shared s: [f16x2; 1]; atomic_add(s[0], 1);", "metal", "`atomic_add` on f16", "h100"},
             {"shared s: [u8; 1]; atomic_add(s[0], 1);", "cuda", "`atomic_add` on u8", "default"},
             {"matrix a: A<f32, 8, 8, 8>;", "h100",
              "cooperative matrix fragment A of f32 with m = 8, n = 8, k = 8", "metal"},
             {"matrix a: A<i8, 8, 32, 16>; matrix b: B<u8, 8, 32, 16>; matrix c: Accumulator<i32, 8, 32, 16>;"
              "cmma_execute(a, b, c, c);",
              "cuda", "`cmma_execute` of i8 by u8 into i32", "default"},
             {"mma(e2m3x16(0), e4m3x8(0), f32x4(0));", "h100", "`mma` of e2m3 by e4m3 into f32", "cuda"},
             {"mma(f16x8(0), f16x4(0), f32x4(0));", "metal", "`mma`", "h100"},
             {"mma_scaled(e4m3x16(0), e4m3x8(0), f32x4(0), 1ue8m0, 1ue8m0);", "h100", "`mma_scaled`", "cuda"},
             {"shared s: [f16; 1]; matrix a: A<f16, 16, 16, 16>; cmma_load(a, s[0], tensor_layout(1));",
              "cuda", "tensor addressing", "default"},
             {"matrix a: A<f16, 16, 16, 16, Cube>;", "cuda", "matrices that belong to a cube", "default"},
             {"matrix a: A<f16, 16, 16, 16>; cmma_map(a, a, |r, c, x| x);", "cuda", "`cmma_map`", "default"},
             {"local b: barrier;", "hip", "barrier objects", "h100"},
             {"tma_commit_group();", "metal", "asynchronous copies", "cuda"},
         }) {
        EXPECT_THAT(refusal(lacking, body),
                    HasSubstr(fmt::format("the {} profile has no {}", lacking, what)));
        EXPECT_EQ(refusal(having, body), "nothing was thrown");
    }
}

TEST(Manual, DefinesEveryOp) {
    const std::string page = contents_of(CUBEREF_SOURCE_DIR "/docs/operations.md");
    for (const ir::OpInfo& op : ir::op_table) {
        if (op.spelling.empty()) continue;
        const std::string start = op.spelling == "|" ? "`\\|" : "`" + std::string(op.spelling);
        EXPECT_TRUE(page.contains(start + "`") || page.contains(start + "(")) << op.spelling;
    }
}

/// Whether `text` holds each part, in order.
testing::AssertionResult lists(const std::string& text, const std::vector<std::string>& parts) {
    std::size_t position = 0;
    for (const std::string& part : parts) {
        position = text.find(part, position);
        if (position == std::string::npos)
            return testing::AssertionFailure() << part << " is missing from " << text;
        position += part.size();
    }
    return testing::AssertionSuccess();
}

TEST(ComplexContract, MissingCapabilitiesAreReportedTogether) {
    const auto needs = [](std::string_view op, std::string_view usage) {
        return fmt::format("Complex operation `{}` requires {} support for `c32`, but the active runtime "
                           "does not advertise it.",
                           op, usage);
    };
    const std::string body =
        "let z = c32x2(1); let a = -z * z; let b = z != z; let c = abs(exp(z)); let d = real(z);";
    EXPECT_TRUE(lists(refusal("metal", body),
                      {needs("neg", "Core"), needs("*", "Core"), needs("!=", "Compare"), needs("exp", "Math"),
                       needs("abs", "Math"), needs("real_val", "Core")}));
    EXPECT_EQ(refusal("cuda", body), "nothing was thrown");
    EXPECT_EQ(refusal("metal", "shared s: [c32; 2]; s[0] = select(UNIT_POS == 0, s[1], 1.0 as c32);"),
              "nothing was thrown");
}

TEST(ComplexContract, RejectedOpsAreReportedTogether) {
    std::string source = "kernel k(z: c32, w: c64) { let mut v = z;\n";
    std::vector<std::string> expected;
    const auto add = [&](const std::string& statement, std::string_view name,
                         std::string_view types = "c32") {
        source += statement + "\n";
        expected.push_back(fmt::format(
            "Complex operation `{}` is not part of the v1 complex contract for `{}`.", name, types));
    };
    add("v = fma(z, z, z) + z;", "fma");
    add("let a = max(w, z);", "max", "c64, c32");
    add("let b = mod_floor(z, 2);", "remainder");
    add("let c = expm1(z);", "exp_m1");
    add("if z >= z {}", ">=");
    add("let d = z << 1;", "bitwise");
    add("let e: u32 = count_ones(z);", "bitwise");
    add("let f = dot(c32x2(z), c32x2(z));", "dot");
    add("let g = z && w;", "&&", "c32, c64");
    add("let h = !z;", "!");
    add("v += 1;", "+=");
    add("v %= z;", "%=");
    EXPECT_TRUE(lists(parse_error(source + "}"), expected));
}

} // namespace
} // namespace cuberef::test
