#include "meaning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace cuberef::test {
namespace {

using ir::Opcode;
using enum Opcode;
using enum Scalar;

/// Each holds every operand exactly.
using Wide = __int128_t;
using Exact = long double;

[[noreturn]] void unknown(Opcode code) {
    throw std::logic_error("the evaluator lacks " + std::string(ir::info(code).name));
}

struct Format {
    explicit Format(Scalar type)
        : mantissa(type == F16    ? 10
                   : type == BF16 ? 7
                   : type == F32  ? 23
                                  : 52),
          sign(u64{1} << (bit_width(type) - 1)), infinity((sign - 1) >> mantissa << mantissa),
          least_exponent(1 - static_cast<int>(infinity >> mantissa) / 2) {}

    Exact decode(u64 bits) const {
        const u64 magnitude = bits & (sign - 1), scale = std::max<u64>(magnitude >> mantissa, 1) - 1;
        const Exact finite = std::ldexp(Exact(magnitude - (scale << mantissa)),
                                        static_cast<int>(scale) + least_exponent - mantissa);
        const Exact value = magnitude > infinity ? NAN : magnitude == infinity ? INFINITY : finite;
        return (bits & sign) != 0 ? -value : value;
    }

    /// To nearest even, with the canonical NaN.
    u64 encode(Exact value) const {
        if (std::isnan(value)) return sign - 1;
        const u64 negative = std::signbit(value) ? sign : 0;
        const int exponent = std::max(std::ilogb(value), least_exponent);
        if (exponent > 1 - least_exponent) return negative | infinity;
        const auto steps = static_cast<u64>(std::rint(std::ldexp(std::abs(value), mantissa - exponent)));
        return negative | ((u64(exponent - least_exponent) << mantissa) + steps);
    }

    int mantissa;
    u64 sign, infinity;
    int least_exponent;
};

Wide as_integer(Scalar type, u64 bits) {
    const bool is_negative = is_signed(type) && bits >> (bit_width(type) - 1) != 0;
    return Wide{bits} - (is_negative ? Wide{1} << bit_width(type) : 0);
}

Exact as_number(Scalar type, u64 bits) {
    return is_float(type) ? Format(type).decode(bits) : static_cast<Exact>(as_integer(type, bits));
}

Wide saturated(Scalar type, Wide value) {
    const Wide lowest = is_signed(type) ? -(Wide{1} << (bit_width(type) - 1)) : 0;
    return std::clamp(value, lowest, lowest + cut(type, ~u64{0}));
}

Wide product(Wide a, Wide b) {
    return static_cast<Wide>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
}

Wide on_integers(Opcode code, Scalar type, Wide a, Wide b, Wide c) {
    const int width = static_cast<int>(bit_width(type));
    const u64 bits = cut(type, static_cast<u64>(a));
    // A negative count is a long one.
    const Wide count = b < 0 ? width : std::min<Wide>(b, width);
    switch (code) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return product(a, b);
    case Fma: return product(a, b) + c;
    case MulHi: return product(a, b) >> width;
    case Div: return b == 0 ? -1 : a / b;
    case Rem: return b == 0 ? -1 : a % b;
    case ModFloor: return b == 0 ? -1 : (a % b + b) % b;
    case Neg: return -a;
    case Abs: return a < 0 ? -a : a;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case SaturatingAdd: return saturated(type, a + b);
    case SaturatingSub: return saturated(type, a - b);
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Not: return ~a;
    case Shl: return a << count;
    case Shr: return a >> count;
    case CountOnes: return std::popcount(bits);
    case LeadingZeros: return width - std::bit_width(bits);
    case TrailingZeros: return std::min(std::countr_zero(bits), width);
    case FindFirstSet: return bits == 0 ? 0 : std::countr_zero(bits) + 1;
    case ReverseBits: {
        u64 reversed = 0;
        for (int bit = 0; bit < width; ++bit)
            reversed = reversed << 1 | (bits >> bit & 1);
        return reversed;
    }
    default: unknown(code);
    }
}

/// A number beats a NaN, and -0 is below +0.
template <class Real>
Real smaller(Real a, Real b) {
    return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}

/// For f64, `Real` is double. For the others it has over twice their digits, so rounding again is harmless.
template <class Real>
Real on_floats(Opcode code, Real a, Real b, Real c) {
    switch (code) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Recip: return 1 / a;
    case Rem:
    case Fmod: return std::fmod(a, b);
    case Neg: return -a;
    case Abs: return std::abs(a);
    case Min: return smaller(a, b);
    case Max: return -smaller(-a, -b);
    case Sqrt: return std::sqrt(a);
    case Round: return std::rint(a);
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case Trunc: return std::trunc(a);
    case Canonical: return a;
    case Fma: {
        if constexpr (std::is_same_v<Real, double>) return std::fma(a, b, c);
        // The product is exact. What the sum loses must still break a tie.
        const Real sum = a * b + c, of_c = sum - a * b, lost = (a * b - (sum - of_c)) + (c - of_c);
        const bool looks_exact = std::isfinite(sum) && sum == static_cast<double>(sum);
        return looks_exact && lost != 0 ? std::nextafter(sum, lost * INFINITY) : sum;
    }
    default: unknown(code);
    }
}

bool test(Opcode code, Exact a, Exact b) {
    switch (code) {
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt: return a < b;
    case Le: return a <= b;
    case Gt: return a > b;
    case Ge: return a >= b;
    case IsNan: return std::isnan(a);
    case IsInf: return std::isinf(a);
    default: unknown(code);
    }
}

std::optional<u64> butterfly(std::span<const std::optional<u64>> lanes, Opcode code, Scalar type) {
    if (lanes.size() == 1) return lanes[0];
    const auto low = butterfly(lanes.first(lanes.size() / 2), code, type);
    const auto high = butterfly(lanes.last(lanes.size() / 2), code, type);
    if (low && high) return compute(code, type, *low, *high);
    return low ? low : high;
}

/// A lone NaN comes out canonical, like one that was added to something.
u64 as_computed(Scalar type, u64 bits) {
    return is_float(type) ? compute(Canonical, type, bits) : bits;
}

/// For each lane.
std::vector<u64> scan(const Plane& plane, Opcode code, Scalar type, bool is_inclusive) {
    std::vector<u64> sums{convert(U32, type, code == Mul ? 1 : 0)};
    for (const std::optional<u64>& lane : plane)
        if (lane) sums.push_back(as_computed(type, *lane));
    for (std::size_t distance = 1; distance < sums.size(); distance *= 2)
        for (std::size_t i = sums.size() - 1; i > distance; --i)
            sums[i] = compute(code, type, sums[i - distance], sums[i]);
    std::vector<u64> results;
    std::size_t next = is_inclusive ? 1 : 0;
    for (const std::optional<u64>& lane : plane)
        results.push_back(lane ? sums[next++] : 0);
    return results;
}

} // namespace

bool has_meaning(Scalar type) {
    return type == F16 || type == BF16 || type == F32 || type == F64 || type == Bool || is_integer(type);
}

u64 compute(Opcode code, Scalar type, u64 a, u64 b, u64 c) {
    const auto step = [type](Opcode each, u64 x, u64 y = 0) { return compute(each, type, x, y); };
    if (code == Select) return a != 0 ? b : c;
    if (code == Clamp) return step(Max, step(Min, a, c), b);
    if (ir::info(code).signature == ir::Signature::Test)
        return test(code, as_number(type, a), as_number(type, b));
    if (!is_float(type))
        return cut(type, static_cast<u64>(on_integers(code, type, as_integer(type, a), as_integer(type, b),
                                                      as_integer(type, c))));
    const Format format(type);
    if (code == ModFloor) return step(Sub, a, step(Mul, b, step(Floor, step(Div, a, b))));
    if (code == Degrees) return step(Mul, a, format.encode(180 / std::numbers::pi_v<Exact>));
    if (code == Radians) return step(Mul, a, format.encode(std::numbers::pi_v<Exact> / 180));
    const Exact x = format.decode(a), y = format.decode(b), z = format.decode(c);
    return format.encode(type == F64 ? on_floats<double>(code, x, y, z) : on_floats(code, x, y, z));
}

u64 convert(Scalar from, Scalar to, u64 bits) {
    if (from == to) return bits;
    const Exact value = as_number(from, bits);
    if (to == Bool) return value != 0;
    if (is_float(to)) return Format(to).encode(value);
    if (!is_float(from)) return cut(to, static_cast<u64>(as_integer(from, bits)));
    if (std::isnan(value)) return 0;
    return cut(to, static_cast<u64>(saturated(to, static_cast<Wide>(std::clamp(value, -1e30L, 1e30L)))));
}

std::function<u64(u64, u64)> across_plane(Opcode code, Scalar type, const Plane& plane) {
    const auto from = [plane](u64 lane) { return plane[lane % plane.size()].value_or(0); };
    const auto everywhere = [](u64 result) { return [result](u64, u64) { return result; }; };
    const auto reduced = [&](Opcode by) {
        return everywhere(as_computed(type, butterfly(plane, by, type).value_or(0)));
    };
    const auto scanned = [&](Opcode by, bool is_inclusive) {
        return [results = scan(plane, by, type, is_inclusive)](u64 self, u64) { return results[self]; };
    };
    switch (code) {
    case PlaneSum: return reduced(Add);
    case PlaneProd: return reduced(Mul);
    case PlaneMin: return reduced(Min);
    case PlaneMax: return reduced(Max);
    case PlaneAll: return reduced(And);
    case PlaneAny: return reduced(Or);
    case PlaneInclusiveSum: return scanned(Add, true);
    case PlaneExclusiveSum: return scanned(Add, false);
    case PlaneInclusiveProd: return scanned(Mul, true);
    case PlaneExclusiveProd: return scanned(Mul, false);
    case PlaneMask:
    case PlaneBallot: {
        u64 votes = 0;
        for (std::size_t lane = 0; lane < plane.size(); ++lane)
            votes |= from(lane) << lane;
        return everywhere(votes);
    }
    case PlaneElect: {
        const u64 first =
            std::ranges::find_if(plane, [](auto lane) { return lane.has_value(); }) - plane.begin();
        return [first](u64 self, u64) { return self == first; };
    }
    case PlaneShuffle:
    case PlaneBroadcast: return [from](u64, u64 source) { return from(source); };
    case PlaneShuffleXor: return [from](u64 self, u64 mask) { return from(self ^ mask); };
    case PlaneShuffleUp:
    case PlaneShuffleDown:
        // As on NVIDIA's cards, the distance counts modulo 32, or a wider plane's width.
        return [from, code, width = plane.size()](u64 self, u64 distance) {
            distance %= std::max<u64>(width, 32);
            const u64 source = code == PlaneShuffleUp ? self - distance : self + distance;
            return from(source < width ? source : self);
        };
    default: unknown(code);
    }
}

} // namespace cuberef::test
