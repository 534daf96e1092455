#include "listing.hpp"

#include "passes/lower_places.hpp"

#include <bit>
#include <cfenv>

namespace cuberef::test {
namespace {

/// The initial value of `let mut q` + `declaration`.
ir::Value declared(const std::string& declaration) {
    return text::parse_kernel(in_kernel("let mut q" + declaration + ";")).body.ops.back().operands[0];
}

/// Runs `body` as written and as printed.
template <class T = u32>
void expect_output(const std::string& body, const std::vector<T>& expected) {
    const std::string source = "kernel k(out: mut [" + to_string(scalar_of<T>) + "]) {" + body + "}";
    EXPECT_EQ(output_of<T>(text::parse_kernel(source), expected.size()), expected) << body;
    EXPECT_EQ(output_of<T>(text::parse_kernel(stable_listing(source)), expected.size()), expected) << body;
}

TEST(Literals, TakeTheTypeOfWhatTheyMeet) {
    for (const auto& [expression, type] : std::vector<std::pair<std::string, std::string>>{
             {"1", "u32"},
             {"-1", "i32"},
             {"-(1 + 2)", "i32"},
             {"1.", "f32"},
             {"2 * 1e3", "f32"},
             {"sqrt(2)", "f32"},
             {"1u8", "u8"},
             {"2.0f64", "f64"},
             {"0bf16", "bf16"},
             {"1e4m3", "e4m3"},
             {"true", "bool"},
             {"1 < 2", "bool"},
             {"1 + a", "f32"},
             {"(1 << 4) + s", "i32"},
             {"1 << b[0]", "u8"},
             {"(1 << n) | 1u64", "u64"},
             {"b[0] >> 300", "u8"},
             {"select(n > 0, 1, 0) * a", "f32"},
             {"max(2.0 * 3.0, 1f16)", "f16"},
             {"2 * v[0]", "f32x4"},
             {"v[0] as u8", "u8x4"},
             {"z * 2.0", "c32"},
             {"powi(a, 2 - 3)", "f32"},
             {"plane_shuffle(a, 1)", "f32"},
             {"-inf", "f32"},
         })
        EXPECT_EQ(to_string(declared(" = " + expression).type), type) << expression;
}

TEST(Literals, HaveExactBits) {
    for (const auto& [declaration, bits] : std::vector<std::pair<std::string, u64>>{
             {" = 0xFF_ff", 0xFFFF},
             {" = 0x1f32", 0x1F32},
             {" = 0b1010_u8", 10},
             {" = 0o17", 15},
             {" = 010", 10},
             {" = -128i8", 0x80},
             {": i64 = -9_223_372_036_854_775_808", u64{1} << 63},
             {" = i16::MAX", 0x7FFF},
             {" = 0.1", std::bit_cast<u32>(0.1F)},
             {" = 0.1 as f64", std::bit_cast<u64>(0.1)},
             {" = 1E+2", std::bit_cast<u32>(100.0F)},
             {" = -0.0", 0x80000000},
             {" = 1e-45", 1},
             {" = 5e-324f64", 1},
             {": f32 = 0x10", std::bit_cast<u32>(16.0F)},
             {": f64 = 100000000000000000000000", std::bit_cast<u64>(1e23)},
             {": f16 = 65519", 0x7BFF},
             {": e5m2 = -inf", 0xFC},
             {" = nan", 0x7FFFFFFF},
             {" = f32::MIN", 0xFF7FFFFF},
             {" = f32::from_bits(0x7F800001)", 0x7F800001},
             {": u16", 0xFFFF},
         })
        EXPECT_EQ(declared(declaration).bits(), bits) << declaration;
}

// Each lies so near a tie that rounding through a double would land on the tie.
TEST(Literals, RoundOnceInAnyRoundingMode) {
    for (const int mode : {FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST}) {
        std::fesetround(mode);
        EXPECT_EQ(declared(" = 1.00048828125f16").bits(), 0x3C00U);
        EXPECT_EQ(declared(" = 1.00048828125000000000000001f16").bits(), 0x3C01U);
        EXPECT_EQ(declared(" = 1.00146484374999999999999999f16").bits(), 0x3C01U);
        EXPECT_EQ(declared(" = 16777217.00000000000001").bits(), 0x4B800001U);
        EXPECT_EQ(declared(" = 0.1f64").bits(), 0x3FB999999999999AU);
        EXPECT_EQ(std::fegetround(), mode);
    }
}

TEST(Expressions, FollowRustsPrecedence) {
    expect_output<i32>("out[0] = 2 + 3 * 4 - 10 / 5 - 1; out[1] = 1 << 2 + 1; out[2] = 1 | 6 ^ 3 & 5;"
                       "out[3] = (6 & 3 == 2) as i32; out[4] = -1 as u8 as i32; out[5] = -7 % 4;"
                       "out[6] = (true || true && false) as i32; out[7] = 10 - (4 - 3); out[8] = !0;",
                       {11, 8, 7, 1, 255, -3, 1, 9, -1});
}

TEST(Expressions, ShortCircuit) {
    expect_output("let no = UNIT_POS > 0;"
                  "let p = no && atomic_add(out[0], 1) == 0; let q = !no && atomic_add(out[1], 1) == 0;"
                  "let r = no || atomic_add(out[2], 1) == 5; let s = !no || atomic_add(out[3], 1) == 5;"
                  "out[4] = p as u32 * 8 + q as u32 * 4 + r as u32 * 2 + s as u32;",
                  {0, 1, 1, 0, 5});
}

TEST(Expressions, RunLeftToRight) {
    expect_output("out[0] = 5; out[1] = out[0] * 100 + atomic_add(out[0], 1) * 10 + out[0];", {6, 556});
}

TEST(Expressions, BuildLinesAndComplexNumbers) {
    expect_output<f32>("let mut l = f32x4(1, 2, 3, 4,) * 2 + f32x4(1); l[1] = 0; l[2] += 1; l[9] = 7;"
                       "view::<f32x4>(out)[0] = l; out[4] = l[9];"
                       "let z = c32(1, 2) * c32(0, 1) + 10; out[5] = real(z); out[6] = imag(z);"
                       "out[7] = reinterpret::<f32>(0x40400000) + len(l) as f32;",
                       {3, 0, 8, 9, 0, 8, 1, 7});
}

TEST(Statements, CompoundAssignmentEvaluatesItsIndexOnce) {
    expect_output("out[atomic_add(out[0], 1) + 1] += 7; let mut q = 100;"
                  "q -= 1; q *= 2; q /= 3; q %= 50; q <<= 3; q >>= 1; q |= 3; q &= 0xFE; q ^= 1; out[3] = q;",
                  {1, 7, 0, 67});
}

TEST(Statements, ALaneStoreTouchesOneScalar) {
    expect_output("view::<u32x2>(out)[1][0] = 5; view::<u32x2>(out)[1][UNIT_POS + 1] += 6;"
                  "view::<u32x2>(out)[0][UNIT_POS + 2] = 7; view::<u32x2>(out)[0][3] = 7;"
                  "view::<u32x2>(out)[1 << 31][0] = 8; view::<u32x2>(out)[1u64 << 63][1] = 9;",
                  {0, 0, 5, 6});
    ir::Kernel kernel = text::parse_kernel(in_kernel("v[n][1] = a;"));
    passes::lower_places(kernel);
    ir::Types stored;
    walk(kernel.body, [&](const ir::Op& op) {
        if (ir::is_store(op.code)) stored.push_back(op.type);
    });
    EXPECT_EQ(stored, ir::Types{Scalar::F32});
}

TEST(Statements, Loops) {
    expect_output("for i in 1..10 step 3 { out[0] += i; }"
                  "for i in 1..=4 { if i == 2 { continue; } out[1] += i; }"
                  "for i in 250u8..=255 { if i == 251 { continue; } out[2] += 1; }"
                  "for i in -3..=UNIT_POS as i32 + 3 step 2 { out[3] += abs(i) as u32; }"
                  "for i in 1..=UNIT_POS { out[4] = 9; }"
                  "while out[5] < 3 { out[5] += 1; }"
                  "loop { out[6] += 1; if out[6] == 4 { break } }",
                  {12, 8, 5, 8, 0, 3, 4});
}

TEST(Statements, Branches) {
    expect_output(
        "for i in 0..3 { if i == 0 { out[i] = 5; } else if i == 1 { out[i] = 6; } else { out[i] = 7; } }"
        "for i in -1..2 { let at = (i + 4) as u32; match i { -1 => { out[at] = 1; }, 1 => { out[at] = 2; } "
        "_ => { out[at] = 3; } } } return; out[0] = 0;",
        {5, 6, 7, 1, 3, 2});
}

TEST(Statements, Arrays) {
    expect_output(
        "let n = 3; shared t: [u32; n * 2 + 1]; local l: [u8x4; len(t) - 2];"
        "const c: [u32x2; 2] = [1, 2, u32x2(3, 4),];"
        "out[0] = len(t); out[1] = len(view::<u16>(l)); out[2] = c[1][0]; out[3] = view::<u8>(c)[4] as u32;",
        {7, 10, 3, 2});
}

TEST(Names, ShadowAndAreNotReserved) {
    expect_output(
        "let x = 1; { let x = x + 1; out[0] = x; } out[1] = x;"
        "let min = 3; let step = 2; let len = 9; let inf = 4; let mut shared = 0; let UNIT_POS = 6;"
        "for in in min..len step step { shared += min(in, inf); } out[2] = shared; out[3] = UNIT_POS;",
        {2, 1, 11, 6});
}

TEST(Source, WideAddresses) {
    const ir::Kernel kernel = text::parse_kernel(
        stable_listing("#[address(u64)] kernel k(out: mut [u64]) { out[ABSOLUTE_POS] = len(out) << 32; }"));
    EXPECT_EQ(output_of<u64>(kernel, 1), std::vector{u64{1} << 32});
}

TEST(Source, IsReadAsPeopleSaveIt) {
    EXPECT_EQ(
        stable_listing(
            "\xEF\xBB\xBF// größe 尺寸\r\nkernel k(\r\n\tout: mut [u32],\r\n) {\r\n"
            "\tout[0] = /* ü */ min(1, UNIT_POS,);\r\n}\r\nlaunch dim(1,) cubes(2) { out = [1,] } // end"),
        "kernel k(out: mut [u32]) {\n    out[0] = min(1, UNIT_POS);\n}\n");
}

} // namespace
} // namespace cuberef::test
