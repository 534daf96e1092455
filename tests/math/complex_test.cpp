#include "ir/term.hpp"
#include "math/on_each_engine.hpp"
#include "math/support/samples.hpp"

#include <cuberef/program.hpp>

#include <cmath>
#include <limits>

namespace cuberef::math_test {
namespace {

using ir::Builder;
using ir::Values;
using Wide = std::complex<long double>;

constexpr std::size_t sample_count = 4000;

Wide reference(Opcode code, Wide z, Wide w) {
    switch (code) {
    case Opcode::Add: return z + w;
    case Opcode::Sub: return z - w;
    case Opcode::Div: return z / w;
    case Opcode::Neg: return -z;
    case Opcode::Conj: return std::conj(z);
    case Opcode::Abs: return std::abs(z);
    case Opcode::Sqrt: return std::sqrt(z);
    case Opcode::Exp: return std::exp(z);
    case Opcode::Log: return std::log(z);
    case Opcode::Sin: return std::sin(z);
    case Opcode::Cos: return std::cos(z);
    default: return std::tanh(z);
    }
}

bool is_finite(Wide z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
}

/// Columns 2k and 2k + 1 are the parts of a complex number.
Wide complex_at(const Columns& parts, std::size_t k, std::size_t i) {
    return {value_at(parts[2 * k], i), value_at(parts[2 * k + 1], i)};
}

/// The op on operands made from parts, and its result as parts.
Formula on_parts(Opcode code) {
    return [code](Builder& builder, const Values& parts) {
        Values operands;
        for (unsigned k = 0; k < ir::info(code).arity; ++k)
            operands.push_back(builder.apply(Opcode::MakeComplex, {parts[2 * k], parts[2 * k + 1]}));
        const ir::Value result = builder.cast(builder.apply(code, operands), operands[0].type);
        return Values{builder.apply(Opcode::Real, {result}), builder.apply(Opcode::Imag, {result})};
    };
}

/// The parts of two numbers. The second is the first of another case.
Columns sample_parts(Scalar part) {
    Columns parts = sample_pairs(part, part, sample_count);
    for (std::size_t k = 0; k < 2; ++k) {
        std::vector<u64> shuffled(parts[k].size());
        for (std::size_t i = 0; i < shuffled.size(); ++i)
            shuffled[i] = bits_at(parts[k], i * 101 % shuffled.size());
        parts.push_back(column_of(part, shuffled));
    }
    return parts;
}

Columns parts_of(std::initializer_list<double> values) {
    Columns parts;
    for (const double value : values)
        parts.push_back(column_of(Scalar::F64, {encode_float(Scalar::F64, value)}));
    return parts;
}

/// Whether a part is within `epsilons` of what it should be, relative to `scale`.
template <class Part>
bool is_close(long double actual, long double wanted, long double scale, int epsilons) {
    using Limits = std::numeric_limits<Part>;
    const auto limited = [](long double x) {
        return std::clamp<long double>(x, -Limits::max(), Limits::max());
    };
    const long double tolerance = epsilons * (limited(scale) * Limits::epsilon() + Limits::denorm_min());
    return std::abs(limited(actual) - limited(wanted)) <= tolerance;
}

class Complex : public OnEachEngine {
protected:
    /// Each part must be close in itself and have the right sign, even when zero. A quotient's parts
    /// need only be close relative to its magnitude.
    template <class Part>
    static void expect_like_std_complex(Opcode code, int epsilons) {
        const Columns inputs = sample_parts(scalar_of<Part>);
        const Columns results = evaluate(inputs, on_parts(code));
        for (std::size_t i = 0; i < inputs[0].size(); ++i) {
            const Wide z = complex_at(inputs, 0, i);
            const Wide w = complex_at(inputs, 1, i);
            const bool quotient = code == Opcode::Div;
            if (!is_finite(z) || (ir::info(code).arity == 2 && !is_finite(w)) || (quotient && w == 0.0L))
                continue;
            const Wide wanted = reference(code, z, w);
            const Wide actual = complex_at(results, 0, i);
            const auto matches = [&](long double part, long double right) {
                if (quotient) return is_close<Part>(part, right, std::abs(wanted), epsilons);
                return std::signbit(part) == std::signbit(right) &&
                       is_close<Part>(part, right, std::abs(right), epsilons);
            };
            ASSERT_TRUE(matches(actual.real(), wanted.real()) && matches(actual.imag(), wanted.imag()))
                << ir::info(code).name << " of" << describe(inputs, i) << " gives" << describe(results, i)
                << ", not " << wanted;
        }
    }

    static c64 apply(Opcode code, c64 z, c64 w = {}) {
        return c64(
            complex_at(evaluate(parts_of({z.real(), z.imag(), w.real(), w.imag()}), on_parts(code)), 0, 0));
    }
};
CUBEREF_ON_EACH_ENGINE(Complex);

TEST_P(Complex, FunctionsMatchStdComplexOnFiniteOperands) {
    using enum Opcode;
    for (const Opcode code : {Add, Sub, Div, Neg, Conj, Abs, Sqrt, Exp, Log, Sin, Cos, Tanh}) {
        expect_like_std_complex<f32>(code, 1);
        expect_like_std_complex<f64>(code, 5);
    }
}

TEST_P(Complex, ProductsRoundEachStep) {
    const Columns inputs = sample_parts(Scalar::F32);
    const Columns results = evaluate(inputs, on_parts(Opcode::Mul));
    const auto part = [&](std::size_t k, std::size_t i) { return static_cast<f32>(value_at(inputs[k], i)); };
    expect_bits("the real part of *", inputs, results[0], [&](std::size_t i) {
        return encode_float(Scalar::F32, part(0, i) * part(2, i) - part(1, i) * part(3, i));
    });
    expect_bits("the imaginary part of *", inputs, results[1], [&](std::size_t i) {
        return encode_float(Scalar::F32, part(0, i) * part(3, i) + part(1, i) * part(2, i));
    });
}

TEST_P(Complex, LargeIntermediatesDoNotOverflow) {
    for (const auto& [code, z] : {std::pair{Opcode::Exp, c64(709.9, 0.8)},
                                  {Opcode::Exp, c64(1400, 1e-310)},
                                  {Opcode::Sin, c64(0.8, -710.6)},
                                  {Opcode::Cos, c64(0.8, 710.6)}}) {
        const long double wanted = reference(code, z, {}).imag();
        EXPECT_NEAR(apply(code, z).imag() / wanted, 1, 2e-15) << ir::info(code).name << z;
    }
}

TEST_P(Complex, LogKeepsItsDigitsNearTheUnitCircle) {
    const c64 z(0.6, 0.8);
    EXPECT_NEAR(apply(Opcode::Log, z).real() / std::log(Wide(z)).real(), 1, 1e-15);
}

TEST_P(Complex, PowersFollowThePrincipalLogarithm) {
    for (const auto& [z, w] :
         {std::pair<c64, c64>{{1.5, -2}, {0.5, 3}}, {{-8, 0.0}, {1.0 / 3, 0}}, {{-8, -0.0}, {1.0 / 3, 0}}})
        EXPECT_LT(std::abs(Wide(apply(Opcode::Powf, z, w)) / std::pow(Wide(z), Wide(w)) - 1.0L), 2e-15)
            << z << w;
    EXPECT_EQ(apply(Opcode::Powf, 0, {2, 1}), c64(0));
    EXPECT_EQ(apply(Opcode::Powf, 0, 0), c64(1));
}

TEST_P(Complex, InfiniteOperandsGiveTheirLimits) {
    const double infinity = std::numeric_limits<double>::infinity();
    for (const auto& [code, z] : {std::pair{Opcode::Exp, c64(-infinity, 1)},
                                  {Opcode::Exp, c64(infinity, 0)},
                                  {Opcode::Sqrt, c64(-infinity, -1)},
                                  {Opcode::Sqrt, c64(1, infinity)},
                                  {Opcode::Log, c64(-infinity, 1)},
                                  {Opcode::Tanh, c64(-infinity, 1)}})
        EXPECT_EQ(apply(code, z), c64(reference(code, z, {}))) << ir::info(code).name << z;
}

TEST_P(Complex, ZeroAndInfiniteDivisorsGiveNan) {
    for (const double divisor : {0.0, std::numeric_limits<double>::infinity()}) {
        const c64 quotient = apply(Opcode::Div, {1, 2}, divisor);
        EXPECT_TRUE(std::isnan(quotient.real()) && std::isnan(quotient.imag())) << quotient;
    }
}

TEST_P(Complex, ReinterpretPutsTheRealPartLow) {
    const Columns inputs{samples(Scalar::U64, sample_count)};
    const Columns results = evaluate(inputs, [](Builder& builder, const Values& operands) {
        const ir::Term z = ir::Term(builder, operands[0]).reinterpret(Scalar::C32);
        return Values{z.apply(Opcode::Real), z.apply(Opcode::Imag), z.reinterpret(Scalar::F64)};
    });
    expect_bits("real", inputs, results[0], [&](std::size_t i) { return bits_at(inputs[0], i); });
    expect_bits("imag", inputs, results[1], [&](std::size_t i) { return bits_at(inputs[0], i) >> 32; });
    expect_bits("two reinterprets", inputs, results[2], [&](std::size_t i) { return bits_at(inputs[0], i); });
}

TEST_P(Complex, ValuesPassThroughLinesLoopsAndPlanes) {
    const Program program = Program::parse(R"(
        kernel powers(step_by: c32, x: [c32x2], out: mut [c64]) {
            let pair = x[UNIT_POS];
            let mut z = select(pair[0] == pair[1], len(x) as c32, pair[0]);
            for i in 0..UNIT_POS {
                if z != pair[1] { z = z * step_by; }
            }
            out[UNIT_POS] = plane_shuffle_xor(z, 1) as c64;
        })");
    const std::vector<c32> x{{1, 2}, {1, 3}, {4, 5}, {4, 5}, {1, 1}, {-1, 1}};
    std::vector<c64> out(4);
    Device({.engine = GetParam()}).launch(program.kernel(), 1, 4, c32(0, 1), x, out);
    // Unit 3 reads zeros past the end of `x`.
    EXPECT_EQ(out, (std::vector<c64>{{0, 3}, {1, 2}, {0, -3}, {-1, 1}}));
}

} // namespace
} // namespace cuberef::math_test
