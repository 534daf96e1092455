#include "math/support/samples.hpp"

#include "ir/float_format.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

namespace cuberef::math_test {
namespace {

using Bits = std::vector<u64>;

Bits every_value(Scalar type) {
    Bits all(ir::value_mask(type) + 1);
    std::iota(all.begin(), all.end(), 0);
    return all;
}

Bits special_values(Scalar type) {
    Bits values;
    if (is_float(type)) {
        const ir::FloatFormat format = ir::float_format(type);
        const u64 smallest_normal = u64{1} << format.mantissa_bits;
        values = {0,
                  1,
                  smallest_normal - 1,
                  smallest_normal,
                  format.largest(),
                  format.infinity(),
                  format.infinity() + 1,
                  format.canonical_nan()};
        for (const double value : {0.5, 1.0, 1.5, 2.0, 3.0, 1000.0})
            values.push_back(encode_float(type, value));
        for (const u64 positive : Bits(values))
            values.push_back(positive | format.sign_bit());
    } else {
        const u64 width = bit_width(type);
        const u64 top = u64{1} << (width - 1);
        for (const u64 value : Bits{0, 1, 2, 3, 7, width - 1, width, 31, 32, 33, top - 1, top})
            values.insert(values.end(), {value, (0 - value) & ir::value_mask(type)});
    }
    return values;
}

/// Where a function overflows, underflows, crosses zero or changes formula, with the neighbours.
Bits float_edges(Scalar type) {
    std::vector<double> places{0x1p-27,
                               18.714973875,
                               36.7368005696771,
                               0.921875,
                               1,
                               4,
                               6,
                               10,
                               709,
                               0x1p-54,
                               0x1p40,
                               0x1p500,
                               0x1p512,
                               std::numbers::sqrt2,
                               std::numbers::sqrt2 - 1,
                               std::numbers::sqrt2 / 2 - 1};
    for (const int doublings : {25, 54, 126, 128, 129, 149, 150, 1022, 1024, 1025, 1074, 1075})
        places.push_back(doublings * std::numbers::ln2);
    for (int quarter_turns = 1; quarter_turns < 1 << 30; quarter_turns += quarter_turns / 2 + 1)
        places.push_back(quarter_turns * std::numbers::pi / 2);
    Bits edges;
    for (const double place : places)
        for (u64 step = 0; step < 7; ++step)
            edges.insert(edges.end(),
                         {encode_float(type, place) + step - 3, encode_float(type, -place) + step - 3});
    return edges;
}

/// Ties of every narrower float format, and their neighbours, which a second rounding would move.
Bits integer_edges(Scalar type) {
    Bits edges;
    for (unsigned top = 4; top < bit_width(type); ++top)
        for (const unsigned precision : {3, 4, 8, 11, 24, 53})
            for (u64 step = 0; step < 3 && precision <= top; ++step) {
                const u64 value =
                    (u64{1} << top) + (u64{step == 0 ? 3U : 1U} << (top - precision)) + step - 1;
                edges.insert(edges.end(), {value, 0 - value});
            }
    return edges;
}

u64 random_value(Scalar type, std::mt19937_64& random) {
    const u64 bits = random();
    const u64 choice = random();
    if (!is_float(type))
        return static_cast<u64>(static_cast<i64>(bits) >> (choice % 2 == 0 ? 0 : choice % 64));
    const double uniform = std::ldexp(static_cast<double>(static_cast<i64>(bits)), -63);
    const int spread = static_cast<int>(choice >> 58);
    switch (choice % 5) {
    case 0: return bits;
    case 1: return encode_float(type, 2 * uniform);
    case 2: return encode_float(type, std::ldexp(uniform, spread % 11));
    case 3: return encode_float(type, std::ldexp(uniform, 2 * spread - 64));
    default: return encode_float(type, 1 + std::ldexp(uniform, -spread / 2));
    }
}

/// Powers whose results lie on both sides of overflow.
Columns with_largest_powers(const Columns& pairs) {
    const Scalar type = pairs[0].element();
    constexpr double ln3 = 1.0986122886681098;
    const int overflow = ir::float_format(type).bias() + 1;
    std::array<Bits, 2> operands;
    for (std::size_t k = 0; k < 2; ++k)
        for (std::size_t i = 0; i < pairs[k].size(); ++i)
            operands[k].push_back(bits_at(pairs[k], i));
    const std::array<std::array<double, 2>, 4> powers{{{4, overflow / 2.0},
                                                       {0.5, -1.0 * overflow},
                                                       {std::numbers::sqrt2, 2.0 * overflow},
                                                       {3, overflow * std::numbers::ln2 / ln3}}};
    for (const auto& [base, exponent] : powers)
        for (u64 step = 0; step < 49; ++step) {
            operands[0].push_back(encode_float(type, base) + step % 7 - 3);
            operands[1].push_back(encode_float(type, exponent) + step / 7 - 3);
        }
    return {column_of(type, operands[0]), column_of(type, operands[1])};
}

} // namespace

RawBuffer samples(Scalar type, std::size_t count) {
    if (size_of(type) <= 2) return column_of(type, every_value(type));
    Bits values = special_values(type);
    std::ranges::copy(is_float(type) ? float_edges(type) : integer_edges(type), std::back_inserter(values));
    std::mt19937_64 random(1);
    for (std::size_t i = 0; i < count; ++i)
        values.push_back(random_value(type, random));
    return column_of(type, values);
}

Columns sample_pairs(Scalar first, Scalar second, std::size_t count) {
    const bool exhaustive = size_of(first) == 1;
    const auto crossed = exhaustive ? every_value : special_values;
    Bits a;
    Bits b;
    for (const u64 left : crossed(first))
        for (const u64 right : crossed(second)) {
            a.push_back(left);
            b.push_back(right);
        }
    std::mt19937_64 random(2);
    for (std::size_t i = 0; i < count && !exhaustive; ++i) {
        a.push_back(random_value(first, random));
        b.push_back(random_value(second, random));
    }
    return {column_of(first, a), column_of(second, b)};
}

Columns samples_for(Opcode code, Scalar type, std::size_t count) {
    if (ir::info(code).arity == 1) return {samples(type, count)};
    const Columns pairs = sample_pairs(type, code == Opcode::Powi ? Scalar::I32 : type, count);
    return code == Opcode::Powf ? with_largest_powers(pairs) : pairs;
}

} // namespace cuberef::math_test
