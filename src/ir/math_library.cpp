#include "ir/math_library.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <stdexcept>

// SLEEF's `cinz` functions give the same bits at every vector width. Its header declares a width only
// when the whole file is compiled for it, so they are declared here.
//
//   FUNCTION(SLEEF's name, its accuracy class, parameters)
#define CUBEREF_ONE(type) type
#define CUBEREF_TWO(type) type, type
#define CUBEREF_SLEEF_FUNCTIONS(FUNCTION)                                                                    \
    FUNCTION(exp, u10, CUBEREF_ONE)                                                                          \
    FUNCTION(expm1, u10, CUBEREF_ONE)                                                                        \
    FUNCTION(log, u10, CUBEREF_ONE)                                                                          \
    FUNCTION(sin, u10, CUBEREF_ONE)                                                                          \
    FUNCTION(cos, u10, CUBEREF_ONE)                                                                          \
    FUNCTION(tan, u10, CUBEREF_ONE)                                                                          \
    FUNCTION(sinh, u10, CUBEREF_ONE)                                                                         \
    FUNCTION(cosh, u10, CUBEREF_ONE)                                                                         \
    FUNCTION(tanh, u10, CUBEREF_ONE)                                                                         \
    FUNCTION(asin, u10, CUBEREF_ONE)                                                                         \
    FUNCTION(acos, u10, CUBEREF_ONE)                                                                         \
    FUNCTION(atan, u10, CUBEREF_ONE)                                                                         \
    FUNCTION(asinh, u10, CUBEREF_ONE)                                                                        \
    FUNCTION(acosh, u10, CUBEREF_ONE)                                                                        \
    FUNCTION(atanh, u10, CUBEREF_ONE)                                                                        \
    FUNCTION(atan2, u10, CUBEREF_TWO)                                                                        \
    FUNCTION(pow, u10, CUBEREF_TWO)                                                                          \
    FUNCTION(hypot, u05, CUBEREF_TWO)

#define CUBEREF_DECLARE(name, accuracy, PARAMETERS)                                                          \
    extern "C" double Sleef_cinz_##name##d1_##accuracy##purec(PARAMETERS(double));
CUBEREF_SLEEF_FUNCTIONS(CUBEREF_DECLARE)

#ifdef __x86_64__
using Doubles4 [[gnu::vector_size(32)]] = double;
using Doubles8 [[gnu::vector_size(64)]] = double;
#define CUBEREF_DECLARE_VECTORS(name, accuracy, PARAMETERS)                                                  \
    extern "C" Doubles4 Sleef_cinz_##name##d4_##accuracy##avx(PARAMETERS(Doubles4));                         \
    extern "C" Doubles8 Sleef_cinz_##name##d8_##accuracy##avx512fnofma(PARAMETERS(Doubles8));
CUBEREF_SLEEF_FUNCTIONS(CUBEREF_DECLARE_VECTORS)
#endif

namespace cuberef::ir {
namespace {

#ifdef __x86_64__
using Quad = __float128;
#else
using Quad = long double;
#endif

/// Defines `name<Vector, Function, Rest>`: `Function` on whole vectors, then `Rest` on what is left.
#define CUBEREF_MAP(name, ...)                                                                               \
    template <class Vector, auto Function, LibraryFunction Rest>                                             \
    __VA_ARGS__ void name(const double* a, const double* b, double* out, std::size_t count) {                \
        constexpr std::size_t lanes = sizeof(Vector) / size_of(Scalar::F64);                                 \
        constexpr bool binary = std::is_invocable_v<decltype(Function), Vector, Vector>;                     \
        std::size_t done = 0;                                                                                \
        for (; done + lanes <= count; done += lanes) {                                                       \
            Vector x;                                                                                        \
            std::memcpy(&x, a + done, sizeof x);                                                             \
            if constexpr (binary) {                                                                          \
                Vector y;                                                                                    \
                std::memcpy(&y, b + done, sizeof y);                                                         \
                x = Function(x, y);                                                                          \
            } else {                                                                                         \
                x = Function(x);                                                                             \
            }                                                                                                \
            std::memcpy(out + done, &x, sizeof x);                                                           \
        }                                                                                                    \
        if constexpr (lanes > 1) Rest(a + done, binary ? b + done : b, out + done, count - done);            \
    }

CUBEREF_MAP(map_scalars)
template <auto Function>
constexpr LibraryFunction one_by_one = map_scalars<double, Function, nullptr>;

#ifdef __x86_64__
CUBEREF_MAP(map_avx, [[gnu::target("avx")]])
CUBEREF_MAP(map_avx512, [[gnu::target("avx512f")]])

template <auto One, auto Four, auto Eight>
void map_widest(const double* a, const double* b, double* out, std::size_t count) {
    constexpr LibraryFunction by_four = map_avx<Doubles4, Four, one_by_one<One>>;
    if (__builtin_cpu_supports("avx512f")) return map_avx512<Doubles8, Eight, by_four>(a, b, out, count);
    (__builtin_cpu_supports("avx") ? by_four : one_by_one<One>)(a, b, out, count);
}

#define CUBEREF_DEFINE(name, accuracy, PARAMETERS)                                                           \
    constexpr LibraryFunction sleef_##name =                                                                 \
        map_widest<Sleef_cinz_##name##d1_##accuracy##purec, Sleef_cinz_##name##d4_##accuracy##avx,           \
                   Sleef_cinz_##name##d8_##accuracy##avx512fnofma>;
#else
#define CUBEREF_DEFINE(name, accuracy, PARAMETERS)                                                           \
    constexpr LibraryFunction sleef_##name = one_by_one<Sleef_cinz_##name##d1_##accuracy##purec>;
#endif
CUBEREF_SLEEF_FUNCTIONS(CUBEREF_DEFINE)

/// Gives the result in place of `usual`, which is SLEEF's.
using Repair = double (*)(double a, double b, double usual);

template <LibraryFunction Usual, Repair Repaired, bool Binary = false>
void repaired(const double* a, const double* b, double* out, std::size_t count) {
    std::array<double, 64> usual; // `out` may be an operand, which is read again.
    for (std::size_t first = 0; first < count; first += usual.size()) {
        const std::size_t block = std::min(usual.size(), count - first);
        Usual(a + first, Binary ? b + first : b, usual.data(), block);
        for (std::size_t i = first; i < first + block; ++i)
            out[i] = Repaired(a[i], Binary ? b[i] : 0, usual[i - first]);
    }
}

// SLEEF 3.5 reaches infinity, 1 or -1 a little before a result does, and loses the last bit or the sign
// of a tiny one.
constexpr double large_exponent = 709;
constexpr double large_square_root = 0x1p500;
/// Below this, a function x + O(x^3) rounds to x.
constexpr double tiny = 0x1p-27;

/// exp(x) / 2^`halvings` for x above `large_exponent`.
double large_exp(double x, int halvings) {
    if (x > large_exponent + 2) return HUGE_VAL;
    const double doublings = std::round(x * std::numbers::log2e);
    const double excess = Sleef_cinz_expm1d1_u10purec(x - doublings * ln2_high);
    const double sum = 1 + excess;
    const double correction = (1 - sum) + excess - doublings * ln2_low * sum;
    return std::ldexp(sum + correction, static_cast<int>(doublings) - halvings);
}

double repair_odd(double x, double /*b*/, double usual) {
    return std::abs(x) < tiny ? x : usual;
}

double repair_exp(double x, double /*b*/, double usual) {
    return x > large_exponent ? large_exp(x, 0) : usual;
}

double repair_expm1(double x, double /*b*/, double usual) {
    return x < -36 && x > -38 ? Sleef_cinz_expd1_u10purec(x) - 1 : usual;
}

double repair_tanh(double x, double b, double usual) {
    if (std::abs(x) > 18 && std::abs(x) < 20)
        return std::copysign(1 - 2 * Sleef_cinz_expd1_u10purec(-2 * std::abs(x)), x);
    return repair_odd(x, b, usual);
}

double repair_cosh(double x, double /*b*/, double usual) {
    return std::abs(x) > large_exponent ? large_exp(std::abs(x), 1) : usual;
}

double repair_sinh(double x, double b, double usual) {
    return std::copysign(repair_cosh(x, b, repair_odd(x, b, usual)), x);
}

double repair_acosh(double x, double /*b*/, double usual) {
    if (std::abs(x) <= large_square_root || !std::isfinite(x)) return usual;
    int exponent = 0;
    const double fraction = std::frexp(x, &exponent);
    return (exponent + 1) * ln2_high + (Sleef_cinz_logd1_u10purec(fraction) + (exponent + 1) * ln2_low);
}

double repair_asinh(double x, double b, double usual) {
    return std::copysign(repair_acosh(std::abs(x), b, repair_odd(x, b, usual)), x);
}

double repair_atan2(double y, double x, double usual) {
    return std::abs(usual) < tiny && x > 0 ? y / x : usual;
}

/// log(x^y / 2^1024), from the series of atanh in quadruple precision.
double log_over_overflow(double x, double y) {
    constexpr Quad ln2 = Quad{ln2_high} + ln2_low;
    // The two terms of the logarithm get the same sign, so that they cannot cancel.
    const int exponent = std::ilogb(x) + (x < 1 ? 1 : 0);
    const Quad fraction = std::ldexp(x, -exponent);
    const Quad s = (fraction - 1) / (fraction + 1);
    Quad series = 0;
    for (int odd = 71; odd > 0; odd -= 2)
        series = series * s * s + Quad{2} / odd;
    return static_cast<double>(y * (series * s + exponent * ln2) - 1024 * ln2);
}

double repair_pow(double x, double y, double usual) {
    constexpr double near_overflow = 0x1.ffffp1023;
    if (!(std::abs(usual) > near_overflow) || y * Sleef_cinz_logd1_u10purec(std::abs(x)) > large_exponent + 1)
        return usual;
    return std::copysign(std::ldexp(1 + Sleef_cinz_expm1d1_u10purec(log_over_overflow(std::abs(x), y)), 1024),
                         usual);
}

// Exact, so the same in every C library. SLEEF's is not defined for quotients above 1e300.
double exact_fmod(double a, double b) {
    return std::fmod(a, b);
}

} // namespace

LibraryFunction library_function(Opcode code) {
    switch (code) {
    case Opcode::Exp: return repaired<sleef_exp, repair_exp>;
    case Opcode::Expm1: return repaired<sleef_expm1, repair_expm1>;
    case Opcode::Log: return sleef_log;
    case Opcode::Sin: return sleef_sin;
    case Opcode::Cos: return sleef_cos;
    case Opcode::Tan: return repaired<sleef_tan, repair_odd>;
    case Opcode::Sinh: return repaired<sleef_sinh, repair_sinh>;
    case Opcode::Cosh: return repaired<sleef_cosh, repair_cosh>;
    case Opcode::Tanh: return repaired<sleef_tanh, repair_tanh>;
    case Opcode::Asin: return sleef_asin;
    case Opcode::Acos: return sleef_acos;
    case Opcode::Atan: return sleef_atan;
    case Opcode::Asinh: return repaired<sleef_asinh, repair_asinh>;
    case Opcode::Acosh: return repaired<sleef_acosh, repair_acosh>;
    case Opcode::Atanh: return repaired<sleef_atanh, repair_odd>;
    case Opcode::Atan2: return repaired<sleef_atan2, repair_atan2, true>;
    case Opcode::Powf: return repaired<sleef_pow, repair_pow, true>;
    case Opcode::Hypot: return sleef_hypot;
    case Opcode::Fmod: return one_by_one<exact_fmod>;
    default: throw std::logic_error(std::string(info(code).name) + " is not a library function");
    }
}

} // namespace cuberef::ir
