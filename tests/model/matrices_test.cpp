#include "model/support.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Matrices = OnDevice;
CUBEREF_ON_EACH_ENGINE(Matrices);

/// Cube t multiplies tile t of row-major buffers.
std::string cmma_kernel(const std::string& factor, const std::string& sum, u32 m, u32 n, u32 k) {
    return fmt::format(R"(kernel k(x: [{0}], y: [{0}], z: [{1}], out: mut [{1}]) {{
        let m = {2}; let n = {3}; let k = {4};
        matrix a: A<{0}, m, n, k>; matrix b: B<{0}, m, n, k>; matrix c: Accumulator<{1}, m, n, k>;
        cmma_load(a, x[CUBE_POS * m * k], k, row_major);
        cmma_load(b, y[CUBE_POS * k * n], n, row_major);
        cmma_load(c, z[CUBE_POS * m * n], n, row_major);
        cmma_execute(a, b, c, c);
        cmma_store(c, out[CUBE_POS * m * n], n, row_major);
    }})",
                       factor, sum, m, n, k);
}

std::string mma_kernel(const std::string& function, const std::string& factor, const std::string& sum,
                       u32 k) {
    return fmt::format(R"(kernel k(x: [{0}], y: [{0}], z: [{1}], out: mut [{1}]) {{
        let k = {2}; let l = UNIT_POS_PLANE;
        let mut a: {0}x{3}; let mut b: {0}x{4}; let mut c: {1}x4;
        for i in 0..len(a) {{ a[i] = x[(CUBE_POS * 16 + mma_row(A, {0}, l, i)) * k + mma_col(A, {0}, l, i)]; }}
        for i in 0..len(b) {{ b[i] = y[(CUBE_POS * k + mma_row(B, {0}, l, i)) * 8 + mma_col(B, {0}, l, i)]; }}
        for i in 0..4 {{ c[i] = z[CUBE_POS * 128 + (l / 4 + i / 2 * 8) * 8 + l % 4 * 2 + i % 2]; }}
        let d = {5}(a, b, c);
        for i in 0..4 {{ out[CUBE_POS * 128 + mma_row(Accumulator, {1}, l, i) * 8 + mma_col(Accumulator, {1}, l, i)] = d[i]; }}
    }})",
                       factor, sum, k, k / 2, k / 4, function);
}

// Each group is the columns A, B, C and D of some tiles. The first nine hold every regime: cancellation,
// subnormals, ties and so on. The rest are random values in the other shapes and types of fragments.
TEST_P(Matrices, ProductsMatchTheCard) {
    const std::vector<Column> columns = read_columns("h100_products.bin");
    ASSERT_EQ(columns.size(), 76);
    const std::map<std::string, ir::MatrixShape> shapes{{"wmma_16x16x16", {16, 16, 16}},
                                                        {"wmma_32x8x16", {32, 8, 16}},
                                                        {"wmma_8x32x16", {8, 32, 16}},
                                                        {"wmma_16x16x8", {16, 16, 8}}};
    for (std::size_t first = 0; first < columns.size(); first += 4) {
        const Column& a = columns[first];
        const Column& d = columns[first + 3];
        const bool cooperative = shapes.contains(a.name);
        const auto [m, n, k] =
            cooperative ? shapes.at(a.name) : ir::MatrixShape{16, 8, 32 / size_of(a.data.element())};
        const std::string source =
            cooperative
                ? cmma_kernel(a.type(), d.type(), m, n, k)
                : mma_kernel(a.name.ends_with("sat") ? "mma_saturating" : "mma", a.type(), d.type(), k);
        const Column result{"", RawBuffer(d.data.element(), d.data.size())};
        device("h100").launch(reprinted(source), static_cast<u32>(d.data.size() / m / n), 32, a.data,
                              columns[first + 1].data, columns[first + 2].data, result.data);
        std::size_t different = 0;
        for (std::size_t i = 0; i < d.data.size(); ++i)
            different += result.bits(i) != d.bits(i) ? 1 : 0;
        EXPECT_EQ(different, 0) << "of " << d.data.size() << " in " << a.name << " of " << a.type();
    }
}

std::vector<f32> random_floats(std::size_t count) {
    std::mt19937 random(count);
    std::vector<f32> values(count);
    for (f32& value : values)
        value = std::uniform_real_distribution<f32>(-2, 2)(random);
    return values;
}

TEST_P(Matrices, ProductIsAnFmaChainAtAnyPlaneWidth) {
    constexpr std::size_t m = 5;
    constexpr std::size_t n = 7;
    constexpr std::size_t k = 19;
    const std::vector<f32> a = random_floats(m * k);
    const std::vector<f32> b = random_floats(k * n);
    const std::vector<f32> c = random_floats(m * n);
    std::vector<f32> expected = c;
    for (std::size_t i = 0; i < m * n; ++i)
        for (std::size_t x = 0; x < k; ++x)
            expected[i] = std::fma(a[i / n * k + x], b[x * n + i % n], expected[i]);
    const Kernel kernel = reprinted(cmma_kernel("f32", "f32", m, n, k));
    for (const auto& [plane, units] : {std::pair{1U, 1U}, {8, 8}, {32, 3}, {64, 64}}) {
        std::vector<f32> out(m * n);
        device("default", plane).launch(kernel, 1, units, a, b, c, out);
        EXPECT_EQ(out, expected) << units << " units in planes of " << plane;
    }
}

TEST_P(Matrices, EachPlaneHasItsOwnAndNoneCountsAsShared) {
    const Kernel kernel = reprinted(R"(kernel k(out: mut [i32]) {
        shared all: [u8; 227 * 1024];
        matrix f: Accumulator<f32, 4, 8, 1>; matrix g: A<i32, 4, 1, 8>;
        cmma_fill(f, PLANE_POS as f32 + 1.5);
        if PLANE_POS != 1 { cmma_cast(g, f); }
        cmma_store(g, out[PLANE_POS * 32], 8, row_major);
    })");
    std::vector<i32> out(96);
    device("default", 16).launch(kernel, 1, 35, out);
    for (std::size_t i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], (std::array{1, -1, 3}[i / 32])) << i;
}

TEST_P(Matrices, ACubeSharesItsFragmentsAndMapsTheirElements) {
    const Kernel kernel = reprinted(R"(kernel k(x: [f32], out: mut [f32]) {
        matrix a: A<f32, 9, 9, 9, Cube>; matrix b: B<f32, 9, 9, 9, Cube>;
        matrix c: Accumulator<f32, 9, 9, 9, Cube>;
        cmma_load(a, x[0], 9, row_major);
        cmma_map(b, a, |row, column, v| { let mut w = v; if row > column { w = 0; } yield w; });
        cmma_fill(c, 1);
        cmma_execute(a, b, c, c);
        cmma_map(c, c, |row, column, v| v + (1000 * CUBE_POS + row) as f32);
        cmma_store(c, out[81 * CUBE_POS], 9, row_major);
    })");
    std::vector<f32> x(81), expected(162);
    std::iota(x.begin(), x.end(), 0);
    for (u32 i = 0; i < expected.size(); ++i) {
        const u32 cube = i / 81, row = i % 81 / 9, column = i % 9;
        expected[i] = static_cast<f32>(1 + 1000 * cube + row);
        for (u32 k = 0; k <= column; ++k)
            expected[i] += x[row * 9 + k] * x[k * 9 + column];
    }
    for (const u32 units : {1, 70, 128}) {
        std::vector<f32> out(162);
        device().launch(kernel, 2, units, x, out);
        EXPECT_EQ(out, expected) << units;
    }
}

TEST_P(Matrices, LoadsAndStoresFollowTheirLayoutAndStayInBounds) {
    const std::vector<u32> x{0, 1, 2, 3, 4, 5, 6, 7};
    std::vector<u32> out(16, 9);
    device().launch(reprinted(R"(kernel k(x: [u32x2], out: mut [u32]) {
        matrix c: Accumulator<u32, 2, 3, 1>;
        cmma_load(c, x[1], 3, col_major);
        cmma_store(c, out[0], 3, row_major);
        cmma_store(c, out[14], 0xFFFFFFFF, row_major);
        cmma_load(c, x[1u64 << 63], 1, row_major);
        cmma_store(c, out[6], 2, col_major);
    })"),
                    1, 32, x, out);
    EXPECT_THAT(out, ElementsAre(2, 5, 0, 3, 6, 0, 0, 0, 0, 0, 0, 0, 9, 9, 2, 5));
}

// The figures for unit 13 follow from the table in docs/matrices.md.
TEST_P(Matrices, LaneMapsAreCudas) {
    std::vector<u32> out(8);
    device().launch(reprinted(R"(kernel k(out: mut [u32x2]) {
        out[0] = u32x2(mma_row(A, f16, 13, 7), mma_col(A, f16, 13, 7));
        out[1] = u32x2(mma_row(A, tf32, 13, 2), mma_col(A, tf32, 13, 2));
        out[2] = u32x2(mma_row(B, i8, 13, 6), mma_col(B, i8, 13, 6));
        out[3] = u32x2(mma_row(A, e2m1x2, 13, 25), mma_col(A, e2m1x2, 13, 25));
    })"),
                    1, 1, out);
    EXPECT_THAT(out, ElementsAre(11, 11, 3, 5, 22, 3, 11, 41));
}

TEST_P(Matrices, ScalesApplyToTheirRowColumnAndBlock) {
    const Kernel kernel = reprinted(R"(kernel k(x: [f32], y: [f32], out: mut [f32]) {
        let l = UNIT_POS_PLANE;
        let mut a: f32x32; let mut b: f32x16;
        for i in 0..32 { a[i] = x[mma_row(A, e2m1x2, l, i) * 64 + mma_col(A, e2m1x2, l, i)]; }
        for i in 0..16 { b[i] = y[mma_row(B, e2m1x2, l, i) * 8 + mma_col(B, e2m1x2, l, i)]; }
        let row = l / 4 + l % 2 * 8;
        let sa = u32x2(1 << row, 2) as ue8m0;
        let sb = u32x2(1, 1 << l / 4) as ue8m0;
        let d = mma_scaled(a as e2m1x2, b as e2m1x2, f32x4(1), sa, sb);
        for i in 0..4 { out[mma_row(Accumulator, f32, l, i) * 8 + mma_col(Accumulator, f32, l, i)] = d[i]; }
    })");
    std::vector<f32> a = random_floats(1024);
    std::vector<f32> b = random_floats(512);
    for (std::vector<f32>* values : {&a, &b})
        for (f32& value : *values)
            value = std::round(value);
    std::vector<f32> out(128);
    device("cuda").launch(kernel, 1, 32, a, b, out);
    for (std::size_t i = 0; i < out.size(); ++i) {
        f32 expected = 1;
        for (std::size_t x = 0; x < 64; ++x)
            expected +=
                a[i / 8 * 64 + x] * b[x * 8 + i % 8] * static_cast<f32>(x < 32 ? 1 << i / 8 : 2 << i % 8);
        ASSERT_EQ(out[i], expected) << i;
    }
}

TEST_P(Matrices, TilesMoveByRows) {
    const Kernel kernel =
        reprinted(R"(kernel k(plain: mut [u16x8], turned: mut [u16x4], stored: mut [u16x8]) {
        shared s: [u16; 256]; shared t: [u16x8; 32];
        let l = UNIT_POS;
        for i in l..256 step 32 { s[i] = i as u16; }
        let entries = load_matrix(s[(31 - l) * 8], 4);
        plain[l] = entries;
        turned[l] = load_matrix_transposed(s[l * 8], 2);
        store_matrix(t[l], entries);
        store_matrix_transposed(t[l], load_matrix(s[l * 8], 1));
        stored[l] = t[l];
    })");
    std::vector<u16> plain(256);
    std::vector<u16> turned(128);
    std::vector<u16> stored(256);
    device().launch(kernel, 1, 32, plain, turned, stored);
    for (std::size_t i = 0; i < 256; ++i) {
        const std::size_t unit = i / 8;
        const std::size_t entry = i % 8;
        const std::size_t pair = unit % 4 * 2 + entry % 2;
        ASSERT_EQ(plain[i], (31 - (entry / 2 * 8 + unit / 4)) * 8 + pair) << i;
        ASSERT_EQ(stored[i], unit < 8 ? entry * 8 + unit : (31 - unit) * 8 + entry) << i;
        if (entry >= 4) continue;
        ASSERT_EQ(turned[unit * 4 + entry], (entry / 2 * 8 + pair) * 8 + unit / 4) << i;
    }
    EXPECT_THAT(
        failure_of<LaunchError>([&] { device("default", 64).launch(kernel, 1, 64, plain, turned, stored); }),
        HasSubstr("`load_matrix` needs planes of 32 units, not 64"));
}

TEST_P(Matrices, TensorLayoutsClampAsTheirModeSays) {
    const auto window = [](const std::string& mode, u32 extent = 4) {
        const std::vector<u32> x{9, 10, 11, 12, 13};
        std::vector<u32> out(8);
        device().launch(reprinted(fmt::format(R"(kernel k(n: u32, x: [u32], out: mut [u32]) {{
            matrix c: Accumulator<u32, 1, 8, 1>;
            cmma_load(c, x[1], tensor_slice(tensor_layout(n{}), -2, 8));
            cmma_store(c, out[0], 8, row_major);
        }})",
                                              mode)),
                        1, 4, extent, x, out);
        return out;
    };
    EXPECT_THAT(window(""), ElementsAre(0, 0, 10, 11, 12, 13, 0, 0));
    EXPECT_THAT(window(", undefined"), ElementsAre(0, 0, 10, 11, 12, 13, 0, 0));
    EXPECT_THAT(window(", constant(7)"), ElementsAre(7, 7, 10, 11, 12, 13, 7, 7));
    EXPECT_THAT(window(", clamp_to_edge"), ElementsAre(10, 10, 10, 11, 12, 13, 13, 13));
    EXPECT_THAT(window(", repeat"), ElementsAre(12, 13, 10, 11, 12, 13, 10, 11));
    EXPECT_THAT(window(", repeat_mirrored"), ElementsAre(12, 11, 10, 11, 12, 13, 12, 11));
    EXPECT_THAT(window(", repeat_mirrored", 1), testing::Each(10));
    EXPECT_THAT(window(", repeat", 0), testing::Each(0));
}

TEST_P(Matrices, TensorSlicesAddUpAndViewsPermute) {
    std::vector<u32> x(15);
    std::iota(x.begin(), x.end(), 0);
    std::vector<u32> out(10, 99);
    device().launch(reprinted(R"(kernel k(x: [u32], out: mut [u32]) {
        matrix c: Accumulator<u32, 3, 2, 1>;
        let outer = tensor_slice(tensor_layout(u32x2(3, 4), u32x2(5, 1)), i32x2(0, 1), u32x2(1, 1));
        cmma_load(c, x[0], tensor_slice(outer, i32x2(1, 0), u32x2(2, 3)), tensor_view(1, 0));
        cmma_store(c, out[0], 2, row_major);
        cmma_store(c, out[6], tensor_slice(tensor_layout(u32x2(2, 2), repeat), i32x2(-1, 1), u32x2(3, 2)));
    })"),
                    1, 32, x, out);
    EXPECT_THAT(out, ElementsAre(6, 11, 7, 12, 8, 13, 99, 7, 99, 8));
}

TEST(MatrixErrors, NameTheCause) {
    for (const auto& [statement, cause] : std::vector<std::pair<std::string, std::string>>{
             {"matrix q: A<f16, 0, 8, 8>;", "m, n and k are each 1 to 256"},
             {"matrix q: C<f16, 8, 8, 8>;", "expected `A`, `B` or `Accumulator`"},
             {"matrix q: A<c32, 8, 8, 8>;", "a matrix holds integers or floats, not c32"},
             {"let q = a;", "`a` is a matrix"},
             {"cmma_fill(x, 0);", "expected the name of a `matrix`"},
             {"cmma_fill(a, 0f32);", "the value must be f16, not f32"},
             {"cmma_cast(a, b);", "`b` is 4 x 8, but `a` is 16 x 4"},
             {"cmma_load(c, x[0], 8, row_major);", "`c` holds i32, but `x` holds f16"},
             {"cmma_load(a, x[0], 8, rows);", "expected `row_major` or `col_major`"},
             {"cmma_store(a, x[0], 8, row_major);", "`x` is read-only"},
             {"cmma_execute(b, a, c, c);", "`b` must have the role A"},
             {"cmma_execute(a, b, c, c);", "cannot add products of f16 and f16 in i32"},
             {"mma(f16x4(0), f16x4(0), f32x4(0));", "A must be f16x8, not f16x4"},
             {"mma(f16x8(0));", "`mma` takes 3 operands, not 1"},
             {"mma_scaled(e4m3x16(0), e4m3x8(0), f32x4(0), 1.0, 1.0);", "the scales must be"},
             {"load_matrix(x[0], 1);", "`x` must be a shared array"},
             {"shared s: [f16; 64]; load_matrix(s[0], 3);", "1, 2 or 4"},
             {"tensor_layout(u32x6(1));", "1 to 5 axes, not 6"},
             {"tensor_slice(1, 0, 1);", "expected a tensor layout, not u32"},
             {"tensor_view(1, 1);", "names each of at most 5 axes once"},
             {"cmma_load(a, x[0], tensor_layout(4), tensor_view(1, 0));",
              "the tensor view must be u32, not u32x2"},
         })
        EXPECT_THAT(parse_error("kernel k(x: [f16]) { matrix a: A<f16, 16, 8, 4>; matrix b: B<f16, 16, 8, 4>;"
                                "matrix c: Accumulator<i32, 16, 8, 4>;" +
                                statement + "}"),
                    HasSubstr(cause));
}

} // namespace
} // namespace cuberef::test
