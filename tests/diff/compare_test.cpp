#include "diff/compare.hpp"

#include "support/failure.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

/// A number's place among its type's values, found without the bit tricks that `compare` uses.
class Ranks {
public:
    explicit Ranks(Scalar type) : type_(type) {
        if (!is_float(type) || size_of(type) > 2) return;
        for (u64 bits = 0; bits >> bit_width(type) == 0; ++bits)
            if (!std::isnan(value(bits))) sorted_.push_back(value(bits));
        std::ranges::sort(sorted_);
        sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
    }

    long double value(u64 bits) const {
        if (is_float(type_)) return decode_float(type_, bits);
        const bool negative = is_signed(type_) && bits >> (bit_width(type_) - 1) != 0;
        return bits - (negative ? std::ldexp(1.0L, bit_width(type_)) : 0);
    }

    long double rank(u64 bits) const {
        if (!is_float(type_)) return value(bits);
        if (!sorted_.empty()) return std::ranges::lower_bound(sorted_, value(bits)) - sorted_.begin();
        return std::copysign(static_cast<long double>(encode_float(type_, std::abs(value(bits)))),
                             value(bits));
    }

private:
    Scalar type_;
    std::vector<long double> sorted_;
};

struct Pair {
    RawBuffer expected, actual;
};

/// A run of equal elements, one of small differences, and one of any.
Pair random_pair(Scalar type, std::size_t count) {
    std::mt19937_64 random(static_cast<u64>(type));
    const Pair pair{{type, count}, {type, count}};
    const std::span<std::byte> a = pair.expected.bytes(), b = pair.actual.bytes();
    for (std::size_t i = 0; i < a.size(); ++i) {
        constexpr auto edges = std::to_array<u8>({0, 0x80, 0x7F, 0xFF});
        a[i] = b[i] = static_cast<std::byte>(random() % 2 == 0 ? edges[random() % 4] : random());
        if (i > a.size() / 2 && i % size_of(component_of(type)) == 0)
            b[i] ^= static_cast<std::byte>(random() % 8);
        if (i > a.size() / 4 * 3 && random() % 2 == 0) b[i] = static_cast<std::byte>(edges[random() % 4]);
    }
    return pair;
}

u64 number_bits(const RawBuffer& buffer, std::size_t number) {
    if (buffer.element() == Scalar::E2M1x2)
        return static_cast<u64>(buffer.bytes()[number / 2]) >> number % 2 * 4 & 15;
    const unsigned width = size_of(component_of(buffer.element()));
    u64 bits = 0;
    std::memcpy(&bits, &buffer.bytes()[number * width], width);
    return bits;
}

template <class Real>
bool is_close(long double expected, long double actual, const Tolerance& tolerance) {
    const auto error = static_cast<Real>(std::abs(expected - actual));
    return std::isfinite(error) &&
           error <= Real(tolerance.absolute) + Real(tolerance.relative) * Real(std::abs(expected));
}

Comparison naive(const Pair& pair, const Ranks& ranks, const Tolerance& tolerance, std::vector<Mark>& marks) {
    const Scalar type = pair.expected.element();
    const unsigned parts = is_complex(type) || type == Scalar::E2M1x2 ? 2 : 1;
    Comparison result;
    for (std::size_t element = 0; element < pair.expected.size(); ++element) {
        bool differs = false, lone_nan = false, wrong = false;
        u64 worst = 0;
        for (std::size_t i = element * parts; i < (element + 1) * parts; ++i) {
            const u64 a = number_bits(pair.expected, i), b = number_bits(pair.actual, i);
            const long double x = ranks.value(a), y = ranks.value(b);
            differs |= a != b;
            lone_nan |= std::isnan(x) != std::isnan(y);
            if (std::isnan(x) || std::isnan(y)) continue;
            const auto ulps = static_cast<u64>(std::abs(ranks.rank(a) - ranks.rank(b)));
            worst = std::max(worst, ulps);
            const bool close = size_of(component_of(type)) == 8 ? is_close<f64>(x, y, tolerance)
                                                                : is_close<f32>(x, y, tolerance);
            wrong |= ulps > tolerance.ulps.value_or(0) && !close;
        }
        wrong = tolerance.is_exact() ? differs : wrong || lone_nan;
        marks.push_back(wrong ? Mark::Wrong : differs ? Mark::Tolerated : Mark::Identical);
        ++(!differs   ? result.histogram.identical
           : lone_nan ? result.histogram.nan
                      : result.histogram.by_ulps[std::bit_width(worst)]);
        result.largest_ulps = std::max(result.largest_ulps, worst);
    }
    return result;
}

class EveryType : public testing::TestWithParam<std::size_t> {};

TEST_P(EveryType, AgreesWithANaiveComparison) {
    const auto type = static_cast<Scalar>(GetParam());
    const Pair pair = random_pair(type, 2500);
    const Ranks ranks(type == Scalar::E2M1x2 ? Scalar::E2M1 : component_of(type));
    for (const Tolerance& tolerance : {Tolerance{},
                                       {.ulps = 0},
                                       {.ulps = 3},
                                       {.ulps = ~u64{0}},
                                       {.absolute = 2.75},
                                       {.relative = 0.0301},
                                       {1, 0.3, 1e-3}}) {
        std::vector<Mark> wanted_marks, marks;
        const Comparison wanted = naive(pair, ranks, tolerance, wanted_marks);
        for (const differ::Graders* graders : differ::usable_graders()) {
            const Comparison result =
                differ::compare_with(*graders, pair.expected, pair.actual, tolerance, &marks);
            ASSERT_EQ(marks, wanted_marks);
            EXPECT_EQ(result.mismatches, std::ranges::count(marks, Mark::Wrong));
            EXPECT_EQ(result.first ? result.first->index : marks.size(),
                      std::ranges::find(marks, Mark::Wrong) - marks.begin());
            EXPECT_EQ(result.histogram.identical, wanted.histogram.identical);
            EXPECT_EQ(result.histogram.by_ulps, wanted.histogram.by_ulps);
            EXPECT_EQ(result.histogram.nan, wanted.histogram.nan);
            EXPECT_EQ(result.largest_ulps, wanted.largest_ulps);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Compare, EveryType, testing::Range(std::size_t{0}, scalar_table.size()),
                         [](const auto& run) { return std::string(scalar_table[run.param].name); });

TEST(Compare, DescribesTheFirstMismatchAndTheLargestErrors) {
    const std::vector<f32> expected{1, 2, 0, 8, NAN}, actual{1, std::nextafter(2.F, 3.F), -0.F, 10, 1};
    const Comparison result = compare(expected, actual);
    EXPECT_EQ(result.mismatches, 4);
    const Mismatch first = result.first.value_or(Mismatch{});
    EXPECT_EQ(first.index, 1);
    EXPECT_EQ(first.expected, "2.0");
    EXPECT_EQ(first.actual, "2.0000002");
    EXPECT_EQ(first.ulps, 1);
    EXPECT_EQ(result.largest_absolute, 2);
    EXPECT_EQ(result.largest_relative, 0.25);
    std::vector<std::string> labels;
    for (const ErrorHistogram::Row& row : result.histogram.rows())
        labels.push_back(row.label);
    EXPECT_THAT(labels, testing::ElementsAre("identical", "0 ULPs, other bits", "1 ULP", "2^21-2^22 ULPs",
                                             "NaN on one side"));
}

TEST(Compare, NoRelativeToleranceReachesInfinity) {
    const std::vector<f64> expected{INFINITY, INFINITY, 1}, actual{INFINITY, 1e308, INFINITY};
    EXPECT_EQ(compare(expected, actual, {.relative = 1e9}).mismatches, 2);
}

TEST(Compare, LargeIntegersKeepTheirLastDigits) {
    const std::vector<u64> expected{u64{1} << 63, 0}, actual{(u64{1} << 63) + 2, ~u64{0}};
    const Comparison result = compare(expected, actual, {.absolute = 1});
    EXPECT_EQ(result.mismatches, 2);
    EXPECT_EQ(result.largest_ulps, ~u64{0});
}

TEST(Compare, EmptyBuffersMatch) {
    EXPECT_EQ(compare(std::vector<f32>{}, std::vector<f32>{}).mismatches, 0);
}

TEST(Compare, RefusesWhatCannotBeCompared) {
    const std::vector<f32> two(2), three(3);
    EXPECT_THAT(failure_of([&] { compare(two, three); }), HasSubstr("2 elements of f32 with 3 of f32"));
    EXPECT_THAT(failure_of([&] { compare(two, std::vector<u32>(2)); }), HasSubstr("with 2 of u32"));
    EXPECT_THAT(failure_of([&] { compare(two, two, {.relative = -1}); }), HasSubstr("zero or more, not -1"));
}

} // namespace
} // namespace cuberef::test
