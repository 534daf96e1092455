#include "passes/matrix/product.hpp"

#include "ir/float_format.hpp"
#include "passes/math/narrow_floats.hpp"

namespace cuberef::passes::matrix {
namespace {

/// The unbiased exponent field that the f32 `value` has in `type`, where subnormals have the least.
Term exponent_in(Scalar type, Term value) {
    const Term field = (value.reinterpret(Scalar::I32) >> 23) & 0xFF;
    return max(field - 127, 1 - float_format(type).bias());
}

Term power_of_two(Term exponent) {
    return ((exponent + 1023).cast(Scalar::U64) << 52).reinterpret(Scalar::F64);
}

/// Past the top of f32's range it still gives infinity.
Term to_f32_toward_zero(Term value) {
    const Term nearest = value.cast(Scalar::F32);
    const Term magnitude = abs(value);
    const Term went_up = abs(nearest).cast(Scalar::F64) > magnitude;
    const Term steps_back = went_up & (magnitude < 0x1p128);
    return select(steps_back, (nearest.reinterpret(Scalar::U32) - 1).reinterpret(Scalar::F32), nearest);
}

/// One pass through an H100's tensor core, which docs/matrices.md defines. Every step is exact in f64, and
/// infinities and NaNs take care of themselves.
Term h100_block(Scalar factor_format, u32 count, const Factors& factors, Term c) {
    constexpr int kept_bits = 25;
    const Scalar result = c.scalar();
    const Term addend = c.cast(Scalar::F32);
    const int least = result == Scalar::F16 ? -21 : -133;
    const auto exact_product = [](Term a, Term b) {
        const Term wide = a.cast(Scalar::F64);
        return wide * b.cast(Scalar::F64);
    };

    const Term own = max(exponent_in(result, addend), least);
    const Term largest = accumulate(select(equal(addend, 0), least, own), count, [&](Term so_far, Term x) {
        const auto [a, b] = factors(x);
        const Term first = exponent_in(factor_format, a);
        const Term raised = max(so_far, first + exponent_in(factor_format, b));
        return select(equal(exact_product(a, b), 0), so_far, raised);
    });

    const Term scale = power_of_two(kept_bits - largest);
    const auto aligned = [&](Term term) { return (term * scale).apply(Opcode::Trunc); };
    const Term sum = accumulate(aligned(addend.cast(Scalar::F64)), count, [&](Term so_far, Term x) {
        const auto [a, b] = factors(x);
        return so_far + aligned(exact_product(a, b));
    });
    const Term exact = sum * power_of_two(largest - kept_bits);
    const Term rounded = result == Scalar::F32 ? to_f32_toward_zero(exact) : exact.cast(result);
    return select(equal(rounded, 0), 0, rounded);
}

/// The card widens fp8 to f16, and takes alternate pairs along k in two passes.
Term h100_fp8(const Product& product, const Factors& factors, Term c) {
    Term sum = c.like(0);
    for (const u32 first : {0U, 2U}) {
        const auto alternate = [&](Term x) { return factors(x + (x & ~1U) + first); };
        sum = h100_block(Scalar::F16, product.shape.k / 2, alternate, sum);
    }
    return sum + c;
}

Term h100_product(const Product& product, const Factors& factors, Term c) {
    if (size_of(product.a) == 1) return h100_fp8(product, factors, c);
    // Fragments of tf32 take two passes, where manual mma takes one.
    const bool halves = product.a == Scalar::TF32 && product.shape == MatrixShape{16, 16, 8};
    const u32 count = product.shape.k / (halves ? 2 : 1);
    for (u32 first = 0; first < product.shape.k; first += count)
        c = h100_block(product.a, count, [&](Term x) { return factors(x + first); }, c);
    return c;
}

} // namespace

Scalar factor_type(const Product& product) {
    return is_integer(product.accumulator) || product.accumulator == Scalar::F64 ? product.accumulator
                                                                                 : Scalar::F32;
}

Term as_factor(Term element, const Product& product) {
    constexpr u32 tf32_bits = 0xFFFFE000;
    if (element.scalar() == Scalar::TF32)
        element = (element.reinterpret(Scalar::U32) & tf32_bits).reinterpret(Scalar::F32);
    return element.cast(factor_type(product));
}

Term sum_products(const Product& product, MatrixRule rule, const Factors& factors, Term c) {
    if (rule == MatrixRule::H100 && is_float(product.a)) return h100_product(product, factors, c);
    const Term sum = accumulate(c.cast(factor_type(product)), product.shape.k, [&](Term so_far, Term x) {
        const auto [a, b] = factors(x);
        return fma(a, b, so_far);
    });
    return sum.cast(product.accumulator);
}

Term sum_scaled_products(const Product& product, const Factors& factors, Term c) {
    return accumulate(c, product.shape.k, [&](Term so_far, Term x) {
        const auto [a, b] = factors(x);
        return math::narrow_fma(a, b, so_far).cast(Scalar::F32);
    });
}

} // namespace cuberef::passes::matrix
