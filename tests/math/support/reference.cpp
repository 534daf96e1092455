#include "math/support/reference.hpp"

#include "ir/float_format.hpp"

#include <bit>
#include <cmath>
#include <mpfr.h>

namespace cuberef::math_test {
namespace {

class Number {
public:
    explicit Number(mpfr_prec_t precision, long double value = 0) {
        mpfr_init2(value_, precision);
        mpfr_set_ld(value_, value, MPFR_RNDN);
    }
    Number(const Number&) = delete;
    ~Number() { mpfr_clear(value_); }

    mpfr_ptr get() { return value_; }

private:
    mpfr_t value_;
};

/// What a long double holds on every host.
constexpr mpfr_prec_t long_precision = 64;

struct Reference {
    Opcode code;
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
    double (*libm)(double) = nullptr;
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
    bool reciprocal = false;
};

const std::vector<Reference> references{
    {Opcode::Exp, mpfr_exp, std::exp},
    {Opcode::Log, mpfr_log, std::log},
    {Opcode::Sin, mpfr_sin, std::sin},
    {Opcode::Cos, mpfr_cos, std::cos},
    {Opcode::Tanh, mpfr_tanh, std::tanh},
    {Opcode::Erf, mpfr_erf, std::erf},
    {Opcode::InverseSqrt, mpfr_sqrt, std::sqrt, nullptr, true},
    {Opcode::Expm1, mpfr_expm1, std::expm1},
    {Opcode::Log1p, mpfr_log1p, std::log1p},
    {Opcode::Tan, mpfr_tan, std::tan},
    {Opcode::Sinh, mpfr_sinh, std::sinh},
    {Opcode::Cosh, mpfr_cosh, std::cosh},
    {Opcode::Asin, mpfr_asin, std::asin},
    {Opcode::Acos, mpfr_acos, std::acos},
    {Opcode::Atan, mpfr_atan, std::atan},
    {Opcode::Asinh, mpfr_asinh, std::asinh},
    {Opcode::Acosh, mpfr_acosh, std::acosh},
    {Opcode::Atanh, mpfr_atanh, std::atanh},
    {.code = Opcode::Atan2, .binary = mpfr_atan2},
    {.code = Opcode::Powf, .binary = mpfr_pow},
    {.code = Opcode::Powi, .binary = mpfr_pow},
    {.code = Opcode::Hypot, .binary = mpfr_hypot},
    {.code = Opcode::Rhypot, .binary = mpfr_hypot, .reciprocal = true},
};

const Reference& reference_for(Opcode code) {
    return *std::ranges::find(references, code, &Reference::code);
}

/// Measures errors in one float type. Infinity counts as the number after the largest finite one.
template <class Real>
class Ruler {
public:
    explicit Ruler(Scalar type)
        : format_(ir::float_format(type)), overflow_(std::ldexp(Real{2}, format_.bias())),
          smallest_normal_(std::ldexp(1.0, 1 - format_.bias())),
          largest_binade_(std::ldexp(1.0, format_.bias())) {}

    double ulps(u64 bits, Real result, Real exact) const {
        if (std::isnan(exact)) return bits == format_.canonical_nan() ? 0 : HUGE_VAL;
        if (std::isnan(result) || std::signbit(result) != std::signbit(exact)) return HUGE_VAL;
        if (exact == 0 || std::isinf(exact)) return result == exact ? 0 : HUGE_VAL;
        const Real wanted = std::min(std::abs(exact), overflow_);
        const Real distance = std::abs(std::min(std::abs(result), overflow_) - wanted);
        const double rounded = std::clamp<Real>(wanted, smallest_normal_, largest_binade_);
        double binade =
            std::bit_cast<double>(std::bit_cast<u64>(rounded) & ir::float_format(Scalar::F64).infinity());
        if (binade > wanted && binade > smallest_normal_) binade /= 2;
        return distance / binade * (i64{1} << format_.mantissa_bits);
    }

private:
    ir::FloatFormat format_;
    Real overflow_;
    double smallest_normal_;
    double largest_binade_;
};

} // namespace

std::vector<Opcode> math_functions() {
    std::vector<Opcode> codes(references.size());
    std::ranges::transform(references, codes.begin(), &Reference::code);
    return codes;
}

WorstCase worst_by_mpfr(Opcode code, const Columns& inputs, const RawBuffer& results) {
    const Reference& reference = reference_for(code);
    const Ruler<long double> ruler(results.element());
    Number exact(std::min<mpfr_prec_t>(long_precision, 2 * bit_width(results.element())));
    WorstCase worst;
    for (std::size_t i = 0; i < results.size(); ++i) {
        Number a(long_precision, value_at(inputs.front(), i));
        if (reference.unary)
            reference.unary(exact.get(), a.get(), MPFR_RNDN);
        else
            reference.binary(exact.get(), a.get(), Number(long_precision, value_at(inputs.back(), i)).get(),
                             MPFR_RNDN);
        if (reference.reciprocal) mpfr_ui_div(exact.get(), 1, exact.get(), MPFR_RNDN);
        const double ulps =
            ruler.ulps(bits_at(results, i), value_at(results, i), mpfr_get_ld(exact.get(), MPFR_RNDN));
        if (ulps > worst.ulps) worst = {ulps, describe(inputs, i)};
    }
    return worst;
}

WorstCase worst_by_libm(Opcode code, const Buffer<f32>& inputs, const Buffer<f32>& results) {
    const Reference& reference = reference_for(code);
    const Ruler<double> ruler(Scalar::F32);
    double largest = 0;
    std::size_t place = 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
        const double value = reference.libm(inputs[i]);
        const double ulps =
            ruler.ulps(std::bit_cast<u32>(results[i]), results[i], reference.reciprocal ? 1 / value : value);
        if (ulps > largest) std::tie(largest, place) = std::pair(ulps, i);
    }
    return {largest, describe({inputs.raw()}, place)};
}

u64 round_fma(Scalar type, long double a, long double b, long double c) {
    constexpr mpfr_prec_t exact_precision = 640; // Spans the range of bf16 products.
    const ir::FloatFormat format = ir::float_format(type);
    Number result(exact_precision);
    mpfr_fma(result.get(), Number(long_precision, a).get(), Number(long_precision, b).get(),
             Number(long_precision, c).get(), MPFR_RNDN);
    if (mpfr_regular_p(result.get())) {
        const long last_place =
            std::max<long>(mpfr_get_exp(result.get()) - 1, 1 - format.bias()) - format.mantissa_bits;
        mpfr_mul_2si(result.get(), result.get(), -last_place, MPFR_RNDN);
        mpfr_rint(result.get(), result.get(), MPFR_RNDN);
        mpfr_mul_2si(result.get(), result.get(), last_place, MPFR_RNDN);
    }
    return encode_float(type, mpfr_get_d(result.get(), MPFR_RNDN));
}

} // namespace cuberef::math_test
