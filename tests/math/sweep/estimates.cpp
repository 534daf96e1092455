// Compiled with -ffast-math, without which the C library does not declare its vector functions.

#include "math/sweep/estimates.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

namespace cuberef::math_test {
namespace {

/// Of the library's trigonometric functions, only the tangent stays in vectors for a large angle.
f64 sine(f64 x) {
    const f64 t = std::tan(x / 2);
    return 2 * t / (1 + t * t);
}

} // namespace

void estimate(ir::Opcode code, std::span<const f32> inputs, f64* results) {
    const auto each = [&](auto function) {
#pragma omp simd simdlen(8)
        for (std::size_t i = 0; i < inputs.size(); ++i)
            results[i] = function(f64{inputs[i]});
    };
#define CUBEREF_CASE(name, formula)                                                                          \
    case ir::Opcode::name: return each([](f64 x) { return formula; })
    switch (code) {
        CUBEREF_CASE(Exp, std::exp(x));
        CUBEREF_CASE(Log, std::log(x));
        CUBEREF_CASE(Sin, sine(x));
        CUBEREF_CASE(Cos, sine(x) / std::tan(x));
        CUBEREF_CASE(Tanh, std::tanh(x));
        CUBEREF_CASE(Erf, std::erf(x));
        CUBEREF_CASE(Expm1, std::expm1(x));
        CUBEREF_CASE(Log1p, std::log1p(x));
        CUBEREF_CASE(Tan, std::tan(x));
        CUBEREF_CASE(Sinh, std::sinh(x));
        CUBEREF_CASE(Cosh, std::cosh(x));
        CUBEREF_CASE(Asin, std::asin(x));
        CUBEREF_CASE(Acos, std::acos(x));
        CUBEREF_CASE(Atan, std::atan(x));
        CUBEREF_CASE(Asinh, std::asinh(x));
        CUBEREF_CASE(Acosh, std::acosh(x));
        CUBEREF_CASE(Atanh, std::atanh(x));
        CUBEREF_CASE(Sqrt, std::sqrt(x));
        CUBEREF_CASE(Floor, std::floor(x));
        CUBEREF_CASE(Ceil, std::ceil(x));
        CUBEREF_CASE(Trunc, std::trunc(x));
        CUBEREF_CASE(Round, std::nearbyint(x));
        CUBEREF_CASE(InverseSqrt, 1 / std::sqrt(x));
        CUBEREF_CASE(Recip, 1 / x);
        CUBEREF_CASE(Degrees, x / std::numbers::pi * 180);
        CUBEREF_CASE(Radians, x / 180 * std::numbers::pi);
    default: throw std::invalid_argument("there is no estimate for this function");
    }
#undef CUBEREF_CASE
}

} // namespace cuberef::math_test
