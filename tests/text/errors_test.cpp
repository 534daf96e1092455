#include "listing.hpp"
#include "support/failure.hpp"

namespace cuberef::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string message_for(const std::string& source) {
    return failure_of([&] { text::parse_kernel(source, "k.cube"); });
}

std::string cause_for(const std::string& source) {
    std::string message = message_for(source);
    const std::string label = "error: ";
    const std::size_t start = message.find(label);
    if (start == std::string::npos) return message;
    return message.substr(0, message.find('\n')).substr(start + label.size());
}

void expect_causes(const Cases& bodies) {
    for (const auto& [body, cause] : bodies)
        EXPECT_EQ(cause_for(in_kernel(body)), cause) << body;
}

TEST(Errors, ShowThePlaceTheLineAndACaret) {
    EXPECT_EQ(message_for("kernel k(out: mut [u8]) {\r\n\tout[0] = 300;\r\n}"),
              "k.cube:2:11: error: 300 does not fit u8\n\tout[0] = 300;\n\t         ^");
    EXPECT_EQ(message_for("\xEF\xBB\xBFkernel 5"),
              "k.cube:1:8: error: expected a name, found `5`\nkernel 5\n       ^");
}

TEST(Errors, AMissingSemicolonIsShownOnItsOwnLine) {
    EXPECT_EQ(message_for("kernel k() {\n  let a = 1\n\n  let b = 2;\n}"),
              "k.cube:2:12: error: expected `;`, found `let`\n  let a = 1\n           ^");
}

TEST(Errors, OfTokensAndSyntax) {
    expect_causes({
        {"let q = 1 ? 2;", "unexpected character `?`"},
        {"let é = 1;", "unexpected byte 0xC3; source is UTF-8 text, and ASCII outside comments and strings"},
        {"/* open", "this comment has no closing `*/`"},
        {"let q = 1.5f;", "`1.5f` is not a number"},
        {"let q = 0b12;", "`0b12` is not a number"},
        {"let q = 1e;", "`1e` is not a number"},
        {"let q = ;", "expected an expression, found `;`"},
        {"let q = (1;", "expected `)`, found `;`"},
        {"let q = min(1 2);", "expected `,` or `)`, found `2`"},
        {"let if = 1;", "expected a name, found `if`"},
        {"let q: u32;", "expected `=`, found `;`"},
        {"let q: float = 1;",
         "unknown type `float`; types look like u32, f32 or f32x4, with at most 64 lanes"},
        {"let q: [f32; 4];", "declare an array with `local`, `shared` or `const`"},
        {"const q: u32 = 4;", "expected an array type such as `[f32; 16]`; a value takes `let`"},
        {"let q = 1 < n < 3;", "comparisons cannot be chained; join them with `&&`, or add brackets"},
        {"let q = if n > 1 { 1 } else { 2 };",
         "`if` gives no value; use `select(c, a, b)`, or assign to a `let mut`"},
        {"let q = a.abs();", "there are no methods or fields; write `len(a)`, not `a.len()`"},
        {"let q = x.len();", "`x` is an array; write `x[i]` or `len(x)`"},
        {"u[0] == 1;", "expected `=` or an assignment such as `+=`, found `==`"},
        {"else {}", "expected a statement, found `else`"},
        {"#[unroll] let q = 1;", "expected a loop after `#[unroll]`, found `let`"},
        {"if n > 0 {", "this `{` is never closed"},
        {"match n { _ => {} 1 => {} }", "expected `}` after the `_` arm, found `1`"},
    });
}

TEST(Errors, OfNames) {
    expect_causes({
        {"let total = 1; u[0] = totla;", "unknown name `totla`; did you mean `total`?"},
        {"u[0] = unit_pos;", "unknown name `unit_pos`; did you mean `UNIT_POS`?"},
        {"u[0] = q;", "unknown name `q`"},
        {"{ let inner = 1; } u[0] = inner;", "unknown name `inner`"},
        {"for i in 0..2 {} u[0] = i;", "unknown name `i`"},
        {"let q = sqr(a);", "unknown function `sqr`; did you mean `sqrt`?"},
        {"let q = 1; q = 2;", "cannot assign to `q`; declare it with `let mut`"},
        {"UNIT_POS = 2;", "`UNIT_POS` is a read-only builtin"},
        {"n = 2;", "`n` is read-only"},
        {"x[0] = 2;", "`x` is read-only; declare it `mut`"},
        {"const t: [u8; 1] = [1]; t[0] = 2;", "`t` is read-only"},
        {"let q = a[0];", "`a` is a scalar; a buffer is declared `a: [f32]`"},
        {"let q = 1; let r = view::<u8>(q)[0];", "`view` takes an array; for a value, use `reinterpret`"},
    });
}

TEST(Errors, OfLiterals) {
    expect_causes({
        {"b[0] = 256;", "256 does not fit u8"},
        {"u[0] = -1;", "-1 does not fit u32"},
        {"let q = -129i8;", "-129i8 does not fit i8"},
        {"let q = 4294967296;", "4294967296 does not fit u32"},
        {"let q: u64 = 18446744073709551616;", "18446744073709551616 does not fit u64"},
        {"let q = 3.5e38;", "3.5e38 does not fit f32"},
        {"let q = 1e999999999999999999999f64;", "1e999999999999999999999f64 does not fit f64"},
        {"let q: f16 = 65520;", "65520 does not fit f16"},
        {"let q: e4m3 = 500;", "500 does not fit e4m3"},
        {"let q: e4m3 = inf;", "inf does not fit e4m3"},
        {"u[0] = n * 0.5;", "0.5 is a float, not u32"},
        {"if 1 {}", "1 is a number, not bool; write `true` or `false`"},
        {"let q = u8::NAN;", "u8 has no constant `NAN`"},
        {"let q = f32::from_bits(n);", "`from_bits` takes a number; for a value, use `reinterpret`"},
    });
}

TEST(Errors, OfOperandTypes) {
    expect_causes({
        {"let q = a + n;", "`+` needs operands of one type, not f32 and u32; convert one of them"},
        {"let q = v[0] + f32x2(1);", "`+` needs operands of one type, not f32x4 and f32x2"},
        {"let q = -n;", "`-` takes signed integers, floats or complex numbers, not u32"},
        {"let q = a & a;", "`&` takes integers or bool, not f32"},
        {"let q = z < z;", "Complex operation `<` is not part of the v1 complex contract for `c32`."},
        {"let q = sqrt(a as e5m2);",
         "`sqrt` takes floats or complex numbers, not e5m2; convert it with `as f32` first"},
        {"let q = min(a);", "`min` takes 2 operands, not 1"},
        {"sync_cube(1);", "`sync_cube` takes 0 operands, not 1"},
        {"let q = sync_cube();", "`sync_cube` gives no value"},
        {"let q = select(n, a, a);", "the condition must be bool, not u32"},
        {"let q = n && true;", "each side of `&&` must be bool, not u32"},
        {"let q = powi(a, n);", "the exponent must be i32, not u32"},
        {"let q = plane_shuffle(a, s);", "the unit or distance must be u32, not i32"},
        {"let q = plane_ballot(n);", "the condition must be bool, not u32"},
        {"let q = complex(1f16, 2);", "a complex number's parts are f32 or f64, not f16"},
        {"let q = z as f32;", "cannot convert c32 as f32: take `real`, `imag` or `abs`"},
        {"let q = v[0] as f32x2;", "cannot convert f32x4 as f32x2: the numbers of lanes differ"},
        {"let q = reinterpret::<u64>(a);", "cannot reinterpret f32 as u64: they have 4 and 8 bytes"},
        {"let q = reinterpret::<u8>(true);", "cannot reinterpret bool as u8: bool has no fixed bits"},
        {"let q = reinterpret::<u8>();", "`reinterpret` takes 1 operand, not 0"},
        {"let q = f32x4(1, 2);", "f32x4 is built from 1 or 4 values, not 2"},
        {"let q = f32x2(n, 2);", "each lane of f32x2 must be f32, not u32"},
        {"let q = c64(a, 2);", "each part of c64 must be f64, not f32"},
        {"let q = v[0][s];", "the lane number must be u32, not i32"},
        {"let q = insert(v[0], 0, n);", "the lane must be f32, not u32"},
    });
}

TEST(Errors, OfMemory) {
    expect_causes({
        {"u[s] = 1;", "the index must be u32, not i32"},
        {"v[s][0] = 1;", "the index must be u32, not i32"},
        {"u[0] = a;", "the stored value must be u32, not f32"},
        {"atomic_add(u, 1);", "`u` is an array; write `u[i]` or `len(u)`"},
        {"atomic_add(1, 1);", "`atomic_add` takes an element of an array first, such as `a[i]`"},
        {"atomic_add(u[0], a);", "the atomic's operand must be u32, not f32"},
        {"atomic_add(b[0], 1u32);", "the atomic's operand must be u8, not u32"},
        {"local l: [u32; 1]; atomic_or(l[0], 1);",
         "`atomic_or` needs a `mut` buffer or a shared array, and `l` is neither"},
        {"shared t: [f32; n];", "an array's length must be a constant integer"},
        {"shared t: [f32; 1 - 2];", "an array's length cannot be negative"},
        {"const t: [u8; 3] = [1, 2];", "`t` is [u8; 3], but the list has 2 scalars"},
        {"const t: [u8x2; 1] = [u8x2(1)];", "u8x2 in a list takes 2 lanes"},
    });
}

TEST(Errors, OfStatements) {
    expect_causes({
        {"let q: u32 = a;", "the value for `q` must be u32, not f32"},
        {"let mut q = 0; q = a;", "the value for `q` must be u32, not f32"},
        {"while n {}", "the condition must be bool, not u32"},
        {"break;", "`break` is outside any loop"},
        {"if true { continue; }", "`continue` is outside any loop"},
        {"for i in 0..a {}", "a loop's bounds must be integers, not f32"},
        {"for i in n..s {}", "the loop's end must be u32, not i32"},
        {"for i in 0..n step s {}", "the loop's step must be u32, not i32"},
        {"match a { _ => {} }", "what is matched must be an integer, not f32"},
        {"match n { n => {} }", "a case must be a constant integer"},
        {"match n { 1u8 => {} }", "a case must be u32, not u8"},
        {"match n { 1 => {} 1 => {} }", "two cases have the same value"},
    });
}

TEST(Errors, OfTheFileAndItsParameters) {
    std::string crowded = "kernel k(";
    for (int i = 0; i <= 256; ++i)
        crowded += "p" + std::to_string(i) + ": u8, ";
    for (const auto& [source, cause] : Cases{
             {"", "expected `kernel`, found the end"},
             {"kernel k(a: u8, a: u8) {}", "two parameters are called `a`"},
             {"kernel k(CUBE_DIM: u8) {}", "`CUBE_DIM` is a builtin; give the parameter another name"},
             {"kernel k(a: mut u8) {}", "only a buffer can be `mut`, as in `mut [f32]`"},
             {"kernel k(a: u8x4) {}", "parameter `a` is a line; pass scalars or a buffer"},
             {"#[address(u8)] kernel k() {}", "expected `u32` or `u64`, found `u8`"},
             {"kernel k() {} kernel l() {}", "a file holds one kernel"},
             {"kernel k() {} }", "expected `launch` or the end of the file, found `}`"},
             {crowded, "a kernel has at most 256 parameters"},
         })
        EXPECT_EQ(cause_for(source), cause);
}

TEST(Errors, OfTheLaunchBlock) {
    for (const auto& [launch, cause] : Cases{
             {"cubes() {}", "`cubes` takes 1 to 3 numbers, not 0"},
             {"dim(1, 2, 3, 4) {}", "`dim` takes 1 to 3 numbers, not 4"},
             {"dim(-1) {}", "-1 does not fit u32"},
             {"{ q = 1; }", "kernel \"k\" has no parameter `q`; it has a, n, s, z, x, v, u, b"},
             {"{ a = 1; a = 2; }", "`a` is given twice"},
             {"{ n = 1.5; }", "1.5 is a float, not u32"},
             {"{ n = 1u8; }", "1u8 is u8, not u32"},
             {"{ n = zeros(1); }", "`n` is a scalar; give it one u32"},
             {"{ x = 1; }", "`x` is a buffer; give it a list, a \"file.npy\", zeros(n), iota(n), uninit(n), "
                            "uniform(n, lo, hi) or sorted(n, lo, hi)"},
             {"{ x = zeroes(1); }", "unknown value `zeroes`; did you mean `zeros`?"},
             {"{ x = \"x.npy; }", "this string has no closing quote"},
             {"{ x = \"\"; }", "the path is empty"},
             {"{ x = uniform(1, 0, inf); }", "a range needs finite bounds"},
             {"{ u = uniform(1, 2, 2); }", "the range holds no u32; its upper bound is excluded"},
             {"{ b = uniform(1, 0, 257); }", "257 does not fit u8"},
         })
        EXPECT_EQ(cause_for(in_kernel("") + "launch " + launch), cause);
}

TEST(Limits, DeepNestingIsRefused) {
    const std::size_t deep = 200'000;
    for (const char* opening : {"(", "-", "!", "abs(", "u[", "n + (", "true && ("})
        EXPECT_EQ(cause_for(in_kernel("let q = " + repeated(opening, deep))),
                  "brackets and unary operators nest more than 256 deep");
    for (const char* opening : {"{", "if true {", "loop {", "match n { _ => {"})
        EXPECT_EQ(cause_for(in_kernel(repeated(opening, deep))), "blocks nest more than 256 deep");
    EXPECT_THROW(text::parse_kernel(in_kernel(repeated("if n == 0 {} else ", 5000) + "{}")), LaunchError);
    EXPECT_THROW(text::parse_kernel(in_kernel("shared t: [f32; 1 << 40];")), LaunchError);
}

TEST(Limits, NestingUpToTheLimitIsAccepted) {
    const auto nest = [](std::size_t blocks, std::size_t brackets) {
        return in_kernel(repeated("if n > 0 {", blocks) + "u[0] = " + repeated("(", brackets) + "n" +
                         repeated(")", brackets) + ";" + repeated("}", blocks));
    };
    stable_listing(nest(256, 256));
    EXPECT_THROW(text::parse_kernel(nest(257, 0)), InputError);
    EXPECT_THROW(text::parse_kernel(nest(0, 257)), InputError);
}

TEST(Limits, LongChainsDoNotNest) {
    for (const char* term : {"n", "1"}) {
        const std::string sum = in_kernel("u[0] = 1" + repeated(std::string(" + ") + term, 20'000) + ";");
        EXPECT_GE(ir::count_ops(text::parse_kernel(stable_listing(sum)).body), 20'000U);
    }
    stable_listing(in_kernel("if true" + repeated(" && n > 0", 5000) + " {}"));
    stable_listing(in_kernel(repeated("if n == 0 { u[0] = 1; } else ", 500) + "{}"));
}

} // namespace
} // namespace cuberef::test
