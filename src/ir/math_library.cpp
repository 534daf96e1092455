#include "ir/math_library.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <stdexcept>

// SLEEF's `cinz` functions give the same bits at every vector width. Its header declares a width only
// when the whole file is compiled for it, so they are declared here.
//
//   FUNCTION(op, SLEEF's name, its accuracy class, parameters)
#define CUBEREF_ONE(type) type
#define CUBEREF_TWO(type) type, type
#define CUBEREF_SLEEF_FUNCTIONS(FUNCTION)                                                                    \
    FUNCTION(Exp, exp, u10, CUBEREF_ONE)                                                                     \
    FUNCTION(Expm1, expm1, u10, CUBEREF_ONE)                                                                 \
    FUNCTION(Log, log, u10, CUBEREF_ONE)                                                                     \
    FUNCTION(Sin, sin, u10, CUBEREF_ONE)                                                                     \
    FUNCTION(Cos, cos, u10, CUBEREF_ONE)                                                                     \
    FUNCTION(Tan, tan, u10, CUBEREF_ONE)                                                                     \
    FUNCTION(Sinh, sinh, u10, CUBEREF_ONE)                                                                   \
    FUNCTION(Cosh, cosh, u10, CUBEREF_ONE)                                                                   \
    FUNCTION(Tanh, tanh, u10, CUBEREF_ONE)                                                                   \
    FUNCTION(Asin, asin, u10, CUBEREF_ONE)                                                                   \
    FUNCTION(Acos, acos, u10, CUBEREF_ONE)                                                                   \
    FUNCTION(Atan, atan, u10, CUBEREF_ONE)                                                                   \
    FUNCTION(Asinh, asinh, u10, CUBEREF_ONE)                                                                 \
    FUNCTION(Acosh, acosh, u10, CUBEREF_ONE)                                                                 \
    FUNCTION(Atanh, atanh, u10, CUBEREF_ONE)                                                                 \
    FUNCTION(Atan2, atan2, u10, CUBEREF_TWO)                                                                 \
    FUNCTION(Powf, pow, u10, CUBEREF_TWO)                                                                    \
    FUNCTION(Hypot, hypot, u05, CUBEREF_TWO)

#define CUBEREF_DECLARE(op, name, accuracy, PARAMETERS)                                                      \
    extern "C" double Sleef_cinz_##name##d1_##accuracy##purec(PARAMETERS(double));
CUBEREF_SLEEF_FUNCTIONS(CUBEREF_DECLARE)

#ifdef __x86_64__
using Doubles4 [[gnu::vector_size(32)]] = double;
using Doubles8 [[gnu::vector_size(64)]] = double;
#define CUBEREF_DECLARE_VECTORS(op, name, accuracy, PARAMETERS)                                              \
    extern "C" Doubles4 Sleef_cinz_##name##d4_##accuracy##avx(PARAMETERS(Doubles4));                         \
    extern "C" Doubles8 Sleef_cinz_##name##d8_##accuracy##avx512fnofma(PARAMETERS(Doubles8));
CUBEREF_SLEEF_FUNCTIONS(CUBEREF_DECLARE_VECTORS)
#endif

namespace cuberef::ir {
namespace {

/// Defines `name<Vector, Function, Rest>`: `Function` on whole vectors, then `Rest` on what is left.
#define CUBEREF_MAP(name, ...)                                                                               \
    template <class Vector, auto Function, LibraryFunction Rest>                                             \
    __VA_ARGS__ void name(const double* a, const double* b, double* out, std::size_t count) {                \
        constexpr std::size_t lanes = sizeof(Vector) / sizeof(*out);                                         \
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

#define CUBEREF_DEFINE(op, name, accuracy, PARAMETERS)                                                       \
    constexpr LibraryFunction sleef_##name =                                                                 \
        map_widest<Sleef_cinz_##name##d1_##accuracy##purec, Sleef_cinz_##name##d4_##accuracy##avx,           \
                   Sleef_cinz_##name##d8_##accuracy##avx512fnofma>;
#else
#define CUBEREF_DEFINE(op, name, accuracy, PARAMETERS)                                                       \
    constexpr LibraryFunction sleef_##name = one_by_one<Sleef_cinz_##name##d1_##accuracy##purec>;
#endif
CUBEREF_SLEEF_FUNCTIONS(CUBEREF_DEFINE)

/// `Usual`, except that `Large` takes the finite operands whose magnitude is above `Limit`.
template <LibraryFunction Usual, const double& Limit, double (*Large)(double)>
void extended(const double* a, const double* /*unused*/, double* out, std::size_t count) {
    std::array<double, 64> usual; // `out` may be `a`, which is read again.
    for (std::size_t first = 0; first < count; first += usual.size()) {
        const std::size_t block = std::min(usual.size(), count - first);
        Usual(a + first, nullptr, usual.data(), block);
        for (std::size_t i = first; i < first + block; ++i)
            out[i] = std::abs(a[i]) > Limit && std::isfinite(a[i]) ? Large(a[i]) : usual[i - first];
    }
}

// Beyond these, SLEEF's hyperbolic functions and their inverses overflow although the result need not.
constexpr double hyperbolic_limit = 709;
constexpr double inverse_hyperbolic_limit = 0x1p500;

double large_cosh(double x) {
    const double magnitude = std::min(std::abs(x), 711.0);
    const double doublings = std::round(magnitude * std::numbers::log2e);
    const double excess = Sleef_cinz_expm1d1_u10purec(magnitude - doublings * ln2_high);
    const double sum = 1 + excess;
    const double correction = (1 - sum) + excess - doublings * ln2_low * sum;
    return std::ldexp(sum + correction, static_cast<int>(doublings) - 1);
}

double large_sinh(double x) {
    return std::copysign(large_cosh(x), x);
}

/// log(2x), and NaN for a negative x.
double large_acosh(double x) {
    int exponent = 0;
    const double fraction = std::frexp(x, &exponent);
    return (exponent + 1) * ln2_high + (Sleef_cinz_logd1_u10purec(fraction) + (exponent + 1) * ln2_low);
}

double large_asinh(double x) {
    return std::copysign(large_acosh(std::abs(x)), x);
}

// Exact, so the same in every C library. SLEEF's is not defined for quotients above 1e300.
double exact_fmod(double a, double b) {
    return std::fmod(a, b);
}

} // namespace

LibraryFunction library_function(Opcode code) {
    if (code == Opcode::Sinh) return extended<sleef_sinh, hyperbolic_limit, large_sinh>;
    if (code == Opcode::Cosh) return extended<sleef_cosh, hyperbolic_limit, large_cosh>;
    if (code == Opcode::Asinh) return extended<sleef_asinh, inverse_hyperbolic_limit, large_asinh>;
    if (code == Opcode::Acosh) return extended<sleef_acosh, inverse_hyperbolic_limit, large_acosh>;
    if (code == Opcode::Fmod) return one_by_one<exact_fmod>;
#define CUBEREF_CHOOSE(op, name, ...)                                                                        \
    if (code == Opcode::op) return sleef_##name;
    CUBEREF_SLEEF_FUNCTIONS(CUBEREF_CHOOSE)
    throw std::logic_error(std::string(info(code).name) + " is not a library function");
}

} // namespace cuberef::ir
