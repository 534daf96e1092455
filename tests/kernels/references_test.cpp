// Each benchmark kernel at small, awkward sizes against plain C++. Many buffers are shorter than the grid, so
// that reads and writes stray, and `out` starts as a count, so that a write too many shows.
#include "launched.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace cuberef::test {
namespace {

constexpr u32 cube = 256;

std::string uniform(u32 count, double low = -1, double high = 1) {
    return fmt::format("uniform({}, {}, {})", count, low, high);
}

std::string iota(u32 count) {
    return fmt::format("iota({})", count);
}

/// The floats that a function within 1 ULP may give for this exact result.
std::vector<float> within_one_ulp(double exact) {
    const auto nearest = static_cast<float>(exact);
    if (nearest == exact)
        return {std::nextafter(nearest, -INFINITY), nearest, std::nextafter(nearest, INFINITY)};
    return {nearest, std::nextafter(nearest, nearest < exact ? INFINITY : -INFINITY)};
}

/// The xor butterfly adds neighbours, then pairs of them, and so on.
float butterfly_sum(std::span<const float> lanes) {
    const std::size_t half = lanes.size() / 2;
    return half == 0 ? lanes[0] : butterfly_sum(lanes.first(half)) + butterfly_sum(lanes.subspan(half));
}

class Reference : public OnEachEngine {
protected:
    static Launched run(const std::string& name, Dim3 cubes, const Overrides& overrides,
                        unsigned plane = 32) {
        return {
            benchmark_folder / (name + ".cube"), {.engine = GetParam(), .plane = plane}, cubes, overrides};
    }

    /// The last rows of `a` and `b` are cut short, and so is `out`.
    static void check_matmul(const std::string& name, u32 tile, u32 tiles) {
        const u32 n = tile * tiles;
        const Launched launch = run(name, {tiles, tiles},
                                    {{"n", std::to_string(n)},
                                     {"a", uniform(n * n - n - 5)},
                                     {"b", uniform(n * n - 3)},
                                     {"out", iota(n * n - 1)}});
        const auto a = launch.before<f32>("a"), b = launch.before<f32>("b");
        auto out = launch.before<f32>("out");
        for (u32 i = 0; i < n * n; ++i) {
            float sum = 0;
            for (u32 k = 0; k < n; ++k)
                sum = std::fma(a[i / n * n + k], b[k * n + i % n], sum);
            out.set(i, sum);
        }
        EXPECT_TRUE(launch.gave(out)) << "n = " << n;
    }
};

TEST_P(Reference, BitonicSort) {
    const Launched launch = run("bitonic_sort", 3, {{"x", uniform(1301, 0, 4e9)}, {"out", iota(1529)}});
    auto keys = launch.before<u32>("x");
    keys.values.resize(3 * 512);
    for (auto first = keys.values.begin(); first != keys.values.end(); first += 512)
        std::sort(first, first + 512);
    keys.values.resize(1529);
    EXPECT_TRUE(launch.gave(keys));
}

TEST_P(Reference, BlackScholes) {
    constexpr u32 count = 601;
    const Launched launch = run("black_scholes", 4,
                                {{"spot", uniform(count, 5, 30)},
                                 {"strike", uniform(count, 1, 100)},
                                 {"years", uniform(count, 0.25, 10)},
                                 {"out", iota(count)}});
    const auto spot = launch.before<f32>("spot"), strike = launch.before<f32>("strike");
    const auto years = launch.before<f32>("years"), out = launch.out<f32>();
    constexpr float rate = 0.02F, vol = 0.3F;
    for (u32 i = 0; i < count; ++i) {
        // Every result that is exact but for 1 ULP in each math function.
        std::set<float> allowed;
        const float spread = vol * std::sqrt(years[i]);
        for (const float log : within_one_ulp(std::log(double{spot[i] / strike[i]}))) {
            const float d1 = (log + (rate + 0.5F * vol * vol) * years[i]) / spread;
            for (const float erf1 : within_one_ulp(std::erf(double{d1 * 0.70710678F})))
                for (const float erf2 : within_one_ulp(std::erf(double{(d1 - spread) * 0.70710678F})))
                    for (const float exp : within_one_ulp(std::exp(double{-rate * years[i]})))
                        allowed.insert(spot[i] * (0.5F + 0.5F * erf1) -
                                       strike[i] * exp * (0.5F + 0.5F * erf2));
        }
        ASSERT_TRUE(!std::isnan(out[i]) && allowed.contains(out[i]))
            << "out[" << i << "] is " << out[i] << ", not near " << *allowed.begin();
    }
}

TEST_P(Reference, BroadcastAdd) {
    const Launched launch = run("broadcast_add", 5,
                                {{"shape", "[3, 5, 1, 71]"},
                                 {"a_strides", "[1, 213, 9, 3]"},
                                 {"b_strides", "[0, 71, 0, 1]"},
                                 {"a", uniform(1065)},
                                 {"b", uniform(350)},
                                 {"out", iota(1065)}});
    const auto a = launch.before<f32>("a"), b = launch.before<f32>("b");
    Checked<f32> out;
    for (u32 i = 0; i < 3; ++i)
        for (u32 j = 0; j < 5; ++j)
            for (u32 k = 0; k < 71; ++k)
                out.values.push_back(a[i + 213 * j + 3 * k] + b[71 * j + k]);
    EXPECT_TRUE(launch.gave(out));
}

TEST_P(Reference, Conv5x5) {
    for (const auto& [width, height] : {std::pair{1, 1}, {3, 19}, {32, 8}, {101, 21}}) {
        const Launched launch = run("conv5x5", {4, 3},
                                    {{"width", std::to_string(width)},
                                     {"height", std::to_string(height)},
                                     {"image", uniform(width * height)},
                                     {"out", iota(width * height + 40)}});
        const auto weights = launch.before<f32>("weights"), image = launch.before<f32>("image");
        auto out = launch.before<f32>("out");
        for (int pixel = 0; pixel < width * height; ++pixel) {
            float sum = 0;
            for (int tap = 0; tap < 25; ++tap) {
                const int x = std::clamp(pixel % width + tap % 5 - 2, 0, width - 1);
                const int y = std::clamp(pixel / width + tap / 5 - 2, 0, height - 1);
                sum = std::fma(weights[tap], image[y * width + x], sum);
            }
            out.set(pixel, sum);
        }
        EXPECT_TRUE(launch.gave(out)) << width << " x " << height;
    }
}

TEST_P(Reference, GeluLine4) {
    const Launched launch = run("gelu_line4", 3, {{"x", uniform(4 * 517, -6, 6)}, {"out", iota(4 * 523)}});
    const auto x = launch.before<f32>("x"), out = launch.out<f32>();
    for (u32 i = 0; i < out.size(); ++i) {
        const auto explains = [&](float erf) { return out[i] == x[i] * (erf + 1) * 0.5F; };
        ASSERT_TRUE(std::ranges::any_of(within_one_ulp(std::erf(double{x[i] * 0.70710678F})), explains))
            << "gelu(" << x[i] << ") is " << out[i];
    }
}

TEST_P(Reference, Histogram) {
    for (const auto& [count, values] : {std::pair{0U, 256}, {5003U, 256}, {2001U, 3}}) {
        const Launched launch = run("histogram", 3, {{"x", uniform(count, 0, values)}, {"out", iota(250)}});
        auto out = launch.before<u32>("out");
        for (const u8 value : launch.before<u8>("x").values)
            out.set(value, out[value] + 1);
        EXPECT_TRUE(launch.gave(out)) << count << " values";
    }
}

TEST_P(Reference, Mandelbrot) {
    constexpr u32 n = 83;
    const Launched launch =
        run("mandelbrot", {5, 3}, {{"n", "83"}, {"pitch", "0.04"}, {"out", iota(n * 47 + 9)}});
    auto out = launch.before<u32>("out");
    for (u32 row = 0; row < 48; ++row) {
        for (u32 column = 0; column < 80; ++column) {
            const float cx = std::fma(static_cast<float>(column), 0.04F, -2.0F);
            const float cy = std::fma(static_cast<float>(row), 0.04F, -1.5F);
            float x = 0, y = 0;
            u32 steps = 0;
            for (; steps < 256 && std::fma(x, x, y * y) <= 4; ++steps)
                std::tie(x, y) = std::pair{std::fma(x, x, std::fma(-y, y, cx)), std::fma(x + x, y, cy)};
            out.set(row * n + column, steps);
        }
    }
    EXPECT_TRUE(launch.gave(out));
}

TEST_P(Reference, MatmulRegisters) {
    check_matmul("matmul_registers", 64, 1);
    check_matmul("matmul_registers", 64, 2);
}

TEST_P(Reference, MatmulTiled) {
    check_matmul("matmul_tiled", 16, 1);
    check_matmul("matmul_tiled", 16, 5);
}

TEST_P(Reference, Nbody) {
    constexpr u32 count = 301;
    const Launched launch = run("nbody", 2, {{"bodies", uniform(4 * count, 0, 1)}, {"out", iota(4 * count)}});
    const auto bodies = launch.before<f32>("bodies"), out = launch.out<f32>();
    for (u32 me = 0; me < 4 * count; me += 4) {
        std::array<float, 3> force{}, scale{};
        for (u32 other = 0; other < 4 * count; other += 4) {
            std::array<float, 3> d{};
            for (u32 axis = 0; axis < 3; ++axis)
                d[axis] = bodies[other + axis] - bodies[me + axis];
            const double square = std::fma(d[0], d[0], std::fma(d[1], d[1], std::fma(d[2], d[2], 0.01F)));
            const auto inverse = static_cast<float>(1 / std::sqrt(square));
            const float pull = bodies[other + 3] * inverse * inverse * inverse;
            for (u32 axis = 0; axis < 3; ++axis) {
                force[axis] = std::fma(d[axis], pull, force[axis]);
                scale[axis] += std::abs(d[axis] * pull);
            }
        }
        // The terms cancel, so the bound is 4 ULP of the sum of their magnitudes.
        for (u32 axis = 0; axis < 3; ++axis)
            ASSERT_NEAR(out[me + axis], force[axis], 4 * 0x1p-23 * scale[axis]) << "out[" << me + axis << "]";
        ASSERT_EQ(out[me + 3], 0);
    }
}

std::array<u32, 4> philox(u32 position, u32 seed) {
    std::array<u32, 4> counter{position, 0, 0, 0};
    for (u32 round = 0; round < 10; ++round) {
        const u64 first = u64{0xD2511F53} * counter[0], second = u64{0xCD9E8D57} * counter[2];
        counter = {static_cast<u32>(second >> 32) ^ counter[1] ^ (seed + round * 0x9E3779B9),
                   static_cast<u32>(second),
                   static_cast<u32>(first >> 32) ^ counter[3] ^ (round * 0xBB67AE85),
                   static_cast<u32>(first)};
    }
    return counter;
}

TEST_P(Reference, Philox) {
    const Launched launch = run("philox", 3, {{"seed", "4000000007"}, {"out", iota(4 * 701)}});
    auto out = launch.before<u32>("out");
    for (u32 i = 0; i < out.size(); ++i)
        out.set(i, philox(i / 4, 4000000007)[i % 4]);
    EXPECT_TRUE(launch.gave(out));
}

TEST_P(Reference, ReducePlane) {
    for (const u32 plane : {1, 4, 8, 16, 32, 64}) {
        const Launched launch = run("reduce_plane", 3, {{"x", uniform(2999)}, {"out", iota(150)}}, plane);
        const auto x = launch.before<f32>("x");
        std::vector<float> sums(3 * cube);
        for (u32 i = 0; i < x.size(); ++i)
            sums[i % sums.size()] += x[i];
        auto out = launch.before<f32>("out");
        for (u32 first = 0; first < sums.size(); first += plane)
            out.set(first / plane, butterfly_sum(std::span(sums).subspan(first, plane)));
        EXPECT_TRUE(launch.gave(out)) << "planes of " << plane;
    }
}

TEST_P(Reference, ReduceTree) {
    const Launched launch = run("reduce_tree", 7, {{"x", uniform(5 * cube + 3)}, {"out", iota(9)}});
    auto x = launch.before<f32>("x"), out = launch.before<f32>("out");
    for (u32 first = 0; first < 7 * cube; first += cube) {
        for (u32 half = cube / 2; half > 0; half /= 2)
            for (u32 i = first; i < first + half; ++i)
                x.set(i, x[i] + x[i + half]);
        out.set(first / cube, x[first]);
    }
    EXPECT_TRUE(launch.gave(out));
}

TEST_P(Reference, Saxpy) {
    for (const u32 count : {0, 1, 255, 1001, 1300}) {
        const Launched launch = run(
            "saxpy", 5, {{"a", "-0.3"}, {"x", uniform(997)}, {"y", uniform(count)}, {"out", iota(count)}});
        const auto x = launch.before<f32>("x"), y = launch.before<f32>("y");
        auto out = launch.before<f32>("out");
        for (u32 i = 0; i < 5 * cube; ++i)
            out.set(i, std::fma(-0.3F, x[i], y[i]));
        EXPECT_TRUE(launch.gave(out)) << count << " elements";
    }
}

TEST_P(Reference, ScanCube) {
    const Launched launch = run("scan_cube", 3, {{"x", uniform(601, 0, 4e9)}, {"out", iota(701)}});
    const auto x = launch.before<u32>("x");
    auto out = launch.before<u32>("out");
    for (u32 i = 0; i < out.size(); ++i)
        out.set(i, x[i] + (i % cube == 0 ? 0 : out[i - 1]));
    EXPECT_TRUE(launch.gave(out));
}

TEST_P(Reference, Softmax) {
    constexpr u32 rows = 3;
    for (const u32 columns : {1, 37, 256, 777}) {
        const Launched launch = run("softmax", rows,
                                    {{"cols", std::to_string(columns)},
                                     {"x", uniform(rows * columns, -8, 8)},
                                     {"out", iota(rows * columns)}});
        const auto x = launch.before<f32>("x"), out = launch.out<f32>();
        for (u32 first = 0; first < x.size(); first += columns) {
            const auto row = std::span(x.values).subspan(first, columns);
            const float peak = std::ranges::max(row);
            double total = 0;
            for (const float value : row)
                total += std::exp(double{value - peak});
            for (u32 i = 0; i < columns; ++i) {
                const double exact = std::exp(double{row[i] - peak}) / total;
                ASSERT_NEAR(out[first + i], exact, 4 * 0x1p-23 * exact)
                    << "column " << i << " of " << columns;
            }
        }
    }
}

TEST_P(Reference, SpmvCsr) {
    const Launched launch = run("spmv_csr", 2,
                                {{"starts", "sorted(334, 0, 1500)"},
                                 {"cols", uniform(1490, 0, 110)},
                                 {"values", uniform(1480)},
                                 {"x", uniform(101)},
                                 {"out", iota(334)}});
    const auto starts = launch.before<u32>("starts"), columns = launch.before<u32>("cols");
    const auto values = launch.before<f32>("values"), x = launch.before<f32>("x");
    auto out = launch.before<f32>("out");
    for (u32 row = 0; row < out.size(); ++row) {
        float sum = 0;
        for (u32 i = starts[row]; i < starts[row + 1]; ++i)
            sum = std::fma(values[i], x[columns[i]], sum);
        out.set(row, sum);
    }
    EXPECT_TRUE(launch.gave(out));
}

TEST_P(Reference, Transpose) {
    constexpr u32 n = 99;
    const Launched launch =
        run("transpose", {3, 2}, {{"n", "99"}, {"x", uniform(n * 63 + 7)}, {"out", iota(n * 95 + 11)}});
    const auto x = launch.before<f32>("x");
    auto out = launch.before<f32>("out");
    for (u32 row = 0; row < 64; ++row)
        for (u32 column = 0; column < 96; ++column)
            out.set(column * n + row, x[row * n + column]);
    EXPECT_TRUE(launch.gave(out));
}

CUBEREF_ON_EACH_ENGINE(Reference);

} // namespace
} // namespace cuberef::test
