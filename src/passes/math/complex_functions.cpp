#include "passes/math/complex_functions.hpp"

#include "passes/math/float_terms.hpp"

#include <numbers>

namespace cuberef::passes::math {
namespace {

Complex select(Term condition, Complex if_true, Complex if_false) {
    return {ir::select(condition, if_true.re, if_false.re), ir::select(condition, if_true.im, if_false.im)};
}

Complex operator*(Complex z, Term factor) {
    return {z.re * factor, z.im * factor};
}

Term is_zero(Complex z) {
    const Term on_axis = equal(z.re, 0);
    return on_axis & equal(z.im, 0);
}

/// `x`, negated if `model` is negative or -0.
Term times_sign_of(Term x, Term model) {
    const Term is_number = equal(model, model);
    const Term negative = is_number & (bits_of(model).cast(Scalar::I64) < 0);
    return ir::select(negative, -x, x);
}

/// a * b + c * d, accurate even when the products cancel.
Term sum_of_products(Term a, Term b, Term c, Term d) {
    const auto [product, error] = exact_product(c, d);
    const Term sum = fma(a, b, product);
    // Adding a zero error would turn -0 into +0, and an infinite product has a NaN for one.
    return ir::select(abs(error) > 0, sum + error, sum);
}

/// A number that f64 may not hold: `first` times the cube of `rest`.
struct Huge {
    Term first;
    Term rest;

    Term times(Term factor) const {
        const Term product = factor * first * rest * rest * rest;
        return ir::select(equal(factor, 0), times_sign_of(factor, first), product);
    }
};

/// Above this, exp is near overflow, and sinh and cosh are half of it.
constexpr double large_exponent = 700;

Huge huge_exp(Term x) {
    const Term large = x > large_exponent;
    const Term first = ir::select(large, x * 0.25, x).apply(Opcode::Exp);
    return {first, ir::select(large, first, 1)};
}

struct Hyperbolic {
    Huge sinh;
    Huge cosh;
};

Hyperbolic hyperbolic(Term x) {
    const Term large = abs(x) > large_exponent;
    const Huge exp = huge_exp(abs(x));
    const Term half = exp.first * 0.5;
    const Term signed_half = times_sign_of(half, x);
    return {{ir::select(large, signed_half, x.apply(Opcode::Sinh)), exp.rest},
            {ir::select(large, half, x.apply(Opcode::Cosh)), exp.rest}};
}

/// log |z| for |z| near 1, where the logarithm of a rounded magnitude would lose every digit.
Term log_near_one(Complex z) {
    const Exact re = exact_product(z.re, z.re);
    const Exact im = exact_product(z.im, z.im);
    const Exact squares = exact_sum(re.rounded, im.rounded);
    const Exact errors = exact_sum(re.error, im.error);
    return ((squares.rounded - 1) + squares.error + errors.rounded + errors.error).apply(Opcode::Log1p) * 0.5;
}

} // namespace

Complex multiply(Complex z, Complex w) {
    const Complex by_re = z * w.re;
    const Complex by_im = z * w.im;
    return {by_re.re - by_im.im, by_im.re + by_re.im};
}

Complex divide(Complex z, Complex w) {
    const Term z_root = range_root(z.re, z.im);
    const Term w_root = range_root(w.re, w.im);
    const auto [a, b] = z * (z_root * z_root);
    const auto [c, d] = w * (w_root * w_root);
    const Term norm = fma(c, c, d * d);
    const Complex quotient{sum_of_products(a, c, b, d) / norm, sum_of_products(b, c, -a, d) / norm};
    const Term back = w_root / z_root;
    return quotient * back * back;
}

Complex complex_sqrt(Complex z) {
    const Term root = range_root(z.re, z.im);
    const auto [x, y] = z * (root * root);
    const Term magnitude = x.apply(Opcode::Hypot, y);
    const Term height = abs(z.im);
    const Term endless = equal(height, infinity);
    const Term larger = ir::select(endless, height, sqrt((abs(x) + magnitude) * 0.5) / root);
    const Term ratio = height / (larger + larger);
    const Term smaller = ir::select(endless | equal(height + larger, 0), height, ratio);
    const Complex upper = select(z.re < 0, {smaller, larger}, {larger, smaller});
    return {upper.re, times_sign_of(upper.im, z.im)};
}

Complex complex_exp(Complex z) {
    const Huge length = huge_exp(z.re);
    return {length.times(z.im.apply(Opcode::Cos)), length.times(z.im.apply(Opcode::Sin))};
}

Complex complex_log(Complex z) {
    constexpr double log_of_scale = 2 * range_step * std::numbers::ln2;
    const Term root = range_root(z.re, z.im);
    const auto [x, y] = z * (root * root);
    const Term magnitude = x.apply(Opcode::Hypot, y);
    const Term unscaled = equal(root, 1);
    const Term back = ir::select(unscaled, 0, times_sign_of(root.like(log_of_scale), 1 - root));
    const Term far = magnitude.apply(Opcode::Log) + back;
    const Term is_near = unscaled & (abs(magnitude - 1.375) < 0.625);
    return {ir::select(is_near, log_near_one(z), far), z.im.apply(Opcode::Atan2, z.re)};
}

Complex complex_sin(Complex z) {
    const auto [sinh, cosh] = hyperbolic(z.im);
    return {cosh.times(z.re.apply(Opcode::Sin)), sinh.times(z.re.apply(Opcode::Cos))};
}

Complex complex_cos(Complex z) {
    const auto [sinh, cosh] = hyperbolic(z.im);
    return {cosh.times(z.re.apply(Opcode::Cos)), -sinh.times(z.re.apply(Opcode::Sin))};
}

// Kahan's form, whose denominator cannot cancel near the poles.
Complex complex_tanh(Complex z) {
    constexpr double saturated = 22;
    const Term tan = z.im.apply(Opcode::Tan);
    const Term secant_squared = fma(tan, tan, 1);
    const Term sinh = z.re.apply(Opcode::Sinh);
    const Term cosh = sqrt(fma(sinh, sinh, 1));
    const Term denominator = fma(secant_squared * sinh, sinh, 1);
    const Complex near{secant_squared * cosh * sinh / denominator, tan / denominator};
    const Term decay = (abs(z.re) * -2).apply(Opcode::Exp);
    const Complex far{times_sign_of(tan.like(1), z.re), tan * 4 / secant_squared * decay};
    return select(abs(z.re) > saturated, far, near);
}

Complex complex_pow(Complex z, Complex w) {
    const Term zero = z.re.like(0);
    const Complex general = complex_exp(multiply(w, complex_log(z)));
    const Term grows = w.re > 0;
    const Complex power = select(is_zero(z) & grows, {zero, zero}, general);
    return select(is_zero(w), {zero.like(1), zero}, power);
}

} // namespace cuberef::passes::math
