#include "meaning.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace cuberef::test {
namespace {

/// Holds every integer operand exactly.
using Wide = __int128_t;

Wide as_integer(Scalar type, u64 bits) {
    return type == Scalar::I32 ? Wide{static_cast<i32>(bits)} : Wide{bits};
}

u64 float_bits(float value) {
    return std::isnan(value) ? 0x7FFFFFFF : std::bit_cast<u32>(value);
}

/// A number beats a NaN, and -0 is below +0.
float smaller(float a, float b) {
    return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}

float larger(float a, float b) {
    return -smaller(-a, -b);
}

Wide product(Wide a, Wide b) {
    return static_cast<Wide>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
}

struct Integers {
    Wide a, b, c, width;

    /// A negative count is a long one.
    Wide count() const { return b < 0 ? width : std::min(b, width); }
};

const std::map<std::string, Wide (*)(const Integers&)> on_integers{
    {"+", [](const Integers& x) { return x.a + x.b; }},
    {"-", [](const Integers& x) { return x.a - x.b; }},
    {"*", [](const Integers& x) { return product(x.a, x.b); }},
    {"/", [](const Integers& x) { return x.b == 0 ? -1 : x.a / x.b; }},
    {"%", [](const Integers& x) { return x.b == 0 ? -1 : x.a % x.b; }},
    {"&", [](const Integers& x) { return x.a & x.b; }},
    {"|", [](const Integers& x) { return x.a | x.b; }},
    {"^", [](const Integers& x) { return x.a ^ x.b; }},
    {"!", [](const Integers& x) { return ~x.a; }},
    {"<<", [](const Integers& x) { return x.a << x.count(); }},
    {">>", [](const Integers& x) { return x.a >> x.count(); }},
    {"neg", [](const Integers& x) { return -x.a; }},
    {"abs", [](const Integers& x) { return x.a < 0 ? -x.a : x.a; }},
    {"min", [](const Integers& x) { return std::min(x.a, x.b); }},
    {"max", [](const Integers& x) { return std::max(x.a, x.b); }},
    {"clamp", [](const Integers& x) { return std::max(std::min(x.a, x.c), x.b); }},
    {"mul_hi", [](const Integers& x) { return product(x.a, x.b) >> x.width; }},
};

struct Floats {
    float a, b, c;
};

const std::map<std::string, float (*)(Floats)> on_floats{
    {"+", [](Floats x) { return x.a + x.b; }},
    {"-", [](Floats x) { return x.a - x.b; }},
    {"*", [](Floats x) { return x.a * x.b; }},
    {"/", [](Floats x) { return x.a / x.b; }},
    {"neg", [](Floats x) { return -x.a; }},
    {"abs", [](Floats x) { return std::abs(x.a); }},
    {"min", [](Floats x) { return smaller(x.a, x.b); }},
    {"max", [](Floats x) { return larger(x.a, x.b); }},
    {"clamp", [](Floats x) { return larger(smaller(x.a, x.c), x.b); }},
    {"fma", [](Floats x) { return std::fma(x.a, x.b, x.c); }},
    {"sqrt", [](Floats x) { return std::sqrt(x.a); }},
    {"floor", [](Floats x) { return std::floor(x.a); }},
    {"round", [](Floats x) { return std::nearbyint(x.a); }},
};

using Order = std::partial_ordering;

const std::map<std::string, bool (*)(Order)> comparisons{
    {"==", [](Order o) { return std::is_eq(o); }}, {"!=", [](Order o) { return std::is_neq(o); }},
    {"<", [](Order o) { return std::is_lt(o); }},  {"<=", [](Order o) { return std::is_lteq(o); }},
    {">", [](Order o) { return std::is_gt(o); }},  {">=", [](Order o) { return std::is_gteq(o); }},
};

} // namespace

Meaning meaning_of(const std::string& name, Scalar type) {
    if (name == "select") return [](u64 condition, u64 a, u64 b) { return condition != 0 ? a : b; };
    if (name == "swap") return [](u64, u64 b, u64) { return b; };
    if (name == "count_ones") return [](u64 a, u64, u64) { return std::popcount(a); };
    if (name == "leading_zeros") return [=](u64 a, u64, u64) { return bit_width(type) - std::bit_width(a); };
    if (comparisons.contains(name)) {
        return [type, holds = comparisons.at(name)](u64 a, u64 b, u64) {
            return holds(type == Scalar::F32 ? as_float(a) <=> as_float(b)
                                             : Order(as_integer(type, a) <=> as_integer(type, b)));
        };
    }
    if (type == Scalar::F32) {
        return [function = on_floats.at(name)](u64 a, u64 b, u64 c) {
            return float_bits(function({as_float(a), as_float(b), as_float(c)}));
        };
    }
    return [type, function = on_integers.at(name)](u64 a, u64 b, u64 c) {
        const Wide result =
            function({as_integer(type, a), as_integer(type, b), as_integer(type, c), bit_width(type)});
        return cut(type, static_cast<u64>(result));
    };
}

u64 convert(Scalar from, Scalar to, u64 bits) {
    if (from != Scalar::F32) {
        const Wide value = as_integer(from, bits);
        return to == Scalar::F32 ? float_bits(static_cast<float>(value)) : cut(to, static_cast<u64>(value));
    }
    if (std::isnan(as_float(bits))) return 0;
    const Wide lowest = to == Scalar::I32 ? INT32_MIN : 0, highest = lowest + cut(to, ~u64{0});
    const auto whole = static_cast<Wide>(std::clamp(as_float(bits), -1e30F, 1e30F));
    return cut(to, static_cast<u64>(std::clamp(whole, lowest, highest)));
}

} // namespace cuberef::test
