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
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = nullptr;
    bool reciprocal = false;
};

const std::vector<Reference> references{
    {Opcode::Exp, mpfr_exp},
    {Opcode::Log, mpfr_log},
    {Opcode::Sin, mpfr_sin},
    {Opcode::Cos, mpfr_cos},
    {Opcode::Tanh, mpfr_tanh},
    {Opcode::Erf, mpfr_erf},
    {Opcode::InverseSqrt, mpfr_sqrt, nullptr, true},
    {Opcode::Expm1, mpfr_expm1},
    {Opcode::Log1p, mpfr_log1p},
    {Opcode::Tan, mpfr_tan},
    {Opcode::Sinh, mpfr_sinh},
    {Opcode::Cosh, mpfr_cosh},
    {Opcode::Asin, mpfr_asin},
    {Opcode::Acos, mpfr_acos},
    {Opcode::Atan, mpfr_atan},
    {Opcode::Asinh, mpfr_asinh},
    {Opcode::Acosh, mpfr_acosh},
    {Opcode::Atanh, mpfr_atanh},
    {.code = Opcode::Atan2, .binary = mpfr_atan2},
    {.code = Opcode::Powf, .binary = mpfr_pow},
    {.code = Opcode::Powi, .binary = mpfr_pow},
    {.code = Opcode::Hypot, .binary = mpfr_hypot},
    {.code = Opcode::Rhypot, .binary = mpfr_hypot, .reciprocal = true},
};

template <bool ToDegrees>
int convert_angle(mpfr_ptr result, mpfr_srcptr angle, mpfr_rnd_t rounding) {
    Number factor(2 * long_precision);
    mpfr_const_pi(factor.get(), rounding);
    mpfr_div_ui(factor.get(), factor.get(), 180, rounding);
    return (ToDegrees ? mpfr_div : mpfr_mul)(result, angle, factor.get(), rounding);
}

/// These are one IEEE operation each.
const std::vector<Reference> plain_references{
    {Opcode::Sqrt, mpfr_sqrt},
    {Opcode::Recip, mpfr_set, nullptr, true},
    {Opcode::Degrees, convert_angle<true>},
    {Opcode::Radians, convert_angle<false>},
    {Opcode::Round, mpfr_rint_roundeven},
    {Opcode::Floor, mpfr_rint_floor},
    {Opcode::Ceil, mpfr_rint_ceil},
    {Opcode::Trunc, mpfr_rint_trunc},
};

const Reference& reference_for(Opcode code) {
    const auto found = std::ranges::find(references, code, &Reference::code);
    return found != references.end() ? *found : *std::ranges::find(plain_references, code, &Reference::code);
}

/// Measures errors in one float type. Infinity counts as the number after the largest finite one.
class Ruler {
    using Real = long double;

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

std::vector<Opcode> unary_functions() {
    std::vector<Opcode> codes;
    for (const std::vector<Reference>* list : {&references, &plain_references})
        for (const Reference& reference : *list)
            if (reference.unary) codes.push_back(reference.code);
    return codes;
}

WorstCase worst_by_mpfr(Opcode code, const Columns& inputs, const RawBuffer& results) {
    const Reference& reference = reference_for(code);
    const Ruler ruler(results.element());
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
