#include "ir/float_format.hpp"
#include "ir/term.hpp"
#include "math/on_each_engine.hpp"
#include "math/support/reference.hpp"
#include "math/support/samples.hpp"

#include <bit>
#include <cmath>

namespace cuberef::math_test {
namespace {

using ir::Builder;
using ir::Term;
using ir::Values;

constexpr std::size_t sample_count = 4000;
constexpr std::array narrow_integers{Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16};
constexpr std::array halves{Scalar::F16, Scalar::BF16};
constexpr std::array narrow_floats{Scalar::F16, Scalar::BF16, Scalar::E4M3, Scalar::E5M2};

i64 wrapped(Scalar type, i64 value) {
    return is_signed(type) ? ir::sign_extend(type, value) : static_cast<i64>(value & ir::value_mask(type));
}

u64 saturated(Scalar type, long double value) {
    const u64 largest = ir::value_mask(type) >> (is_signed(type) ? 1 : 0);
    const long double smallest = is_signed(type) ? -1.0L - largest : 0;
    const long double limited = std::isnan(value) ? 0 : std::clamp<long double>(value, smallest, largest);
    return limited < 0 ? static_cast<i64>(limited) : static_cast<u64>(limited);
}

u64 rounded(Scalar type, long double value) {
    return round_fma(type, value, 1, -0.0L);
}

/// The op on the numbers themselves, before the result wraps.
i64 unbounded(Opcode code, Scalar type, i64 a, i64 b) {
    const int width = static_cast<int>(bit_width(type));
    const u64 bits = a & ir::value_mask(type);
    const u64 count = std::min<u64>(b & ir::value_mask(type), 32);
    switch (code) {
    case Opcode::Add: return a + b;
    case Opcode::Sub: return a - b;
    case Opcode::Mul: return a * b;
    case Opcode::Div: return b == 0 ? -1 : a / b;
    case Opcode::Rem: return b == 0 ? -1 : a % b;
    case Opcode::Neg: return -a;
    case Opcode::Abs: return std::abs(a);
    case Opcode::Min: return std::min(a, b);
    case Opcode::Max: return std::max(a, b);
    case Opcode::MulHi: return (a * b) >> width;
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::Not: return ~a;
    case Opcode::Shl: return a << count;
    case Opcode::Shr: return a >> count;
    case Opcode::CountOnes: return std::popcount(bits);
    case Opcode::LeadingZeros: return std::countl_zero(bits) - (64 - width);
    case Opcode::TrailingZeros: return std::min(std::countr_zero(bits), width);
    case Opcode::SaturatingAdd: return static_cast<i64>(saturated(type, a + b));
    case Opcode::SaturatingSub: return static_cast<i64>(saturated(type, a - b));
    case Opcode::Eq: return a == b;
    case Opcode::Lt: return a < b;
    default: return a >= b;
    }
}

using Narrow = OnEachEngine;
CUBEREF_ON_EACH_ENGINE(Narrow);

// Each result is widened before it is stored, so that a missing wrap would show.
TEST_P(Narrow, IntegersWrapAfterEveryOp) {
    using enum Opcode;
    for (const Scalar type : narrow_integers) {
        std::vector codes{
            Add, Sub, Mul, Div, Rem, Abs,       Min,          Max,           MulHi,         And,
            Or,  Xor, Not, Shl, Shr, CountOnes, LeadingZeros, TrailingZeros, SaturatingAdd, SaturatingSub,
            Eq,  Lt,  Ge};
        if (is_signed(type)) codes.push_back(Neg);
        const Columns inputs = sample_pairs(type, type, sample_count);
        const Columns results = evaluate(inputs, [&](Builder& builder, const Values& operands) {
            Values values;
            for (const Opcode code : codes) {
                const Values used(operands.begin(), operands.begin() + ir::info(code).arity);
                values.push_back(builder.cast(builder.apply(code, used), Scalar::I64));
            }
            return values;
        });
        for (std::size_t k = 0; k < codes.size(); ++k)
            expect_bits(ir::info(codes[k]).name, inputs, results[k], [&](std::size_t i) {
                const i64 a = wrapped(type, bits_at(inputs[0], i));
                return wrapped(type, unbounded(codes[k], type, a, wrapped(type, bits_at(inputs[1], i))));
            });
    }
}

TEST_P(Narrow, EveryCastRoundsOnce) {
    std::vector<Scalar> reals;
    // The types after e5m2 have rules of their own, which tests/model covers.
    for (std::size_t number = 0; number <= static_cast<std::size_t>(Scalar::E5M2); ++number)
        reals.push_back(static_cast<Scalar>(number));
    for (const Scalar from : reals) {
        const Columns inputs{samples(from, sample_count)};
        const Columns results = evaluate(inputs, [&](Builder& builder, const Values& operands) {
            Values values;
            for (const Scalar to : reals)
                values.push_back(builder.cast(operands[0], to));
            return values;
        });
        for (const RawBuffer& result : results)
            expect_bits("a cast", inputs, result, [&, to = result.element()](std::size_t i) -> u64 {
                const long double value = value_at(inputs[0], i);
                if (to == from) return bits_at(inputs[0], i);
                if (to == Scalar::Bool) return value != 0;
                if (is_float(to)) return rounded(to, value);
                return is_float(from) ? saturated(to, value) : wrapped(from, bits_at(inputs[0], i));
            });
    }
}

TEST_P(Narrow, CastsFromF64DoNotRoundThroughF32) {
    for (const Scalar type : narrow_floats) {
        std::vector<u64> near_ties;
        for (u64 bits = 0; bits < ir::float_format(type).largest(); bits += size_of(type) == 1 ? 1 : 37) {
            const double tie = (decode_float(type, bits) + decode_float(type, bits + 1)) / 2;
            for (const int step : {-1, 0, 1})
                near_ties.push_back(std::bit_cast<u64>(tie) + step);
        }
        const Columns inputs{column_of(Scalar::F64, near_ties)};
        const Columns results = evaluate(
            inputs, [&](Builder& builder, const Values& x) { return Values{builder.cast(x[0], type)}; });
        expect_bits("a cast", inputs, results[0],
                    [&](std::size_t i) { return rounded(type, value_at(inputs[0], i)); });
    }
}

// Products with 1.5 are often ties, which the smallest addend must break.
TEST_P(Narrow, FmaRoundsOnce) {
    for (const Scalar type : halves)
        for (const u64 addend : {u64{1}, ir::float_format(type).sign_bit() + 1}) {
            const RawBuffer all = samples(type, 0);
            const auto filled = [&](u64 bits) { return column_of(type, std::vector(all.size(), bits)); };
            const Columns inputs{all, filled(encode_float(type, 1.5)), filled(addend)};
            expect_bits("fma", inputs, evaluate(inputs, just(Opcode::Fma))[0], [&](std::size_t i) {
                return round_fma(type, value_at(all, i), 1.5, value_at(inputs[2], i));
            });
        }
}

TEST_P(Narrow, HalvesRoundAfterEveryOp) {
    for (const Scalar type : halves) {
        const Columns inputs = sample_pairs(type, type, sample_count);
        const Columns results = evaluate(inputs, [](Builder& builder, const Values& operands) {
            const Term a(builder, operands[0]);
            return Values{a * operands[1] + 0.25, a < operands[1]};
        });
        const auto a = [&](std::size_t i) { return value_at(inputs[0], i); };
        const auto b = [&](std::size_t i) { return value_at(inputs[1], i); };
        expect_bits("a * b + 0.25", inputs, results[0], [&](std::size_t i) {
            return round_fma(type, decode_float(type, rounded(type, a(i) * b(i))), 1, 0.25);
        });
        expect_bits("<", inputs, results[1], [&](std::size_t i) { return a(i) < b(i); });
    }
}

TEST_P(Narrow, MinifloatsCompareBits) {
    for (const Scalar type : {Scalar::E4M3, Scalar::E5M2}) {
        const Columns inputs = sample_pairs(type, type, 0);
        for (const Opcode code : {Opcode::Eq, Opcode::Ne})
            expect_bits(ir::info(code).name, inputs, evaluate(inputs, just(code))[0], [&](std::size_t i) {
                return (bits_at(inputs[0], i) == bits_at(inputs[1], i)) == (code == Opcode::Eq);
            });
    }
}

TEST_P(Narrow, MovesKeepEveryBitOfANan) {
    for (const Scalar type : narrow_floats) {
        const Columns inputs{samples(type, 0)};
        const Scalar integer = size_of(type) == 1 ? Scalar::I8 : Scalar::I16;
        const Columns results = evaluate(inputs, [&](Builder& builder, const Values& operands) {
            const Term x(builder, operands[0]);
            const Term odd = equal(x.like(builder.builtin(ir::Builtin::UnitPos)) & 1, 1);
            const Term neighbour = x.apply(Opcode::PlaneShuffleXor, ir::constant(Scalar::U32, 1));
            return Values{neighbour, select(odd, x, neighbour),
                          branch(
                              odd, [&] { return x; }, [&] { return neighbour; }),
                          x.reinterpret(integer).cast(Scalar::I64), x.reinterpret(integer).reinterpret(type)};
        });
        expect_bits("a shuffle", inputs, results[0], [](std::size_t i) { return i ^ 1; });
        expect_bits("a select", inputs, results[1], [](std::size_t i) { return i | 1; });
        expect_bits("a branch", inputs, results[2], [](std::size_t i) { return i | 1; });
        expect_bits("a reinterpret", inputs, results[3],
                    [&](std::size_t i) { return ir::sign_extend(type, i); });
        expect_bits("two reinterprets", inputs, results[4], [](std::size_t i) { return i; });
    }
}

TEST_P(Narrow, AnyNonZeroByteIsTrue) {
    const Columns inputs{column_of(Scalar::Bool, {0, 1, 2, 0x80, 0xFF})};
    const Columns results = evaluate(inputs, [](Builder& builder, const Values& x) {
        return Values{x[0], builder.apply(Opcode::Not, x)};
    });
    expect_bits("a copy", inputs, results[0], [](std::size_t i) { return i != 0; });
    expect_bits("!", inputs, results[1], [](std::size_t i) { return i == 0; });
}

} // namespace
} // namespace cuberef::math_test
