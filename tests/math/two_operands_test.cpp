#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <random>

namespace cuberef::test {
namespace {

class QuickerF32 : public OnEachEngine {};

/// Any bits, ordinary sizes, numbers near 1, and numbers so short that results fall on ties.
std::vector<f32> operands(unsigned seed) {
    std::mt19937 random(seed);
    std::vector<f32> values(1 << 19);
    for (f32& value : values) {
        const f32 unit = std::uniform_real_distribution<f32>(-1, 1)(random);
        const std::array kinds{std::bit_cast<f32>(static_cast<u32>(random())),
                               8 * unit,
                               300 * unit,
                               1 + unit / 64,
                               std::round(4 * unit),
                               std::round(8000 * unit),
                               std::ldexp(unit, -126),
                               unit * INFINITY};
        value = kinds[random() % kinds.size()];
    }
    return values;
}

TEST_P(QuickerF32, IsTheLibrarysF64Rounded) {
    const std::vector<f32> x = operands(1);
    const std::vector<f32> y = operands(2);
    for (const char* call : {"powf({}, {})", "atan2({}, {})", "hypot({}, {})", "({} % {})"}) {
        const Program program = Program::parse(fmt::format(
            "kernel k(x: [f32], y: [f32], quick: mut [f32], slow: mut [f32]) {{ let i = ABSOLUTE_POS;"
            "quick[i] = {}; slow[i] = {} as f32; }}",
            fmt::format(fmt::runtime(call), "x[i]", "y[i]"),
            fmt::format(fmt::runtime(call), "x[i] as f64", "y[i] as f64")));
        std::vector<f32> quick(x.size());
        std::vector<f32> slow(x.size());
        Device({.engine = GetParam()}).launch(program.kernel(), x.size() / 256, 256, x, y, quick, slow);
        for (std::size_t i = 0; i < x.size(); ++i)
            ASSERT_EQ(std::bit_cast<u32>(quick[i]), std::bit_cast<u32>(slow[i]))
                << call << ' ' << x[i] << ' ' << y[i];
    }
}

CUBEREF_ON_EACH_ENGINE(QuickerF32);

} // namespace
} // namespace cuberef::test
