#include "diff/compare.hpp"

#include "diff/numbers.hpp"
#include "ir/float_environment.hpp"
#include "ir/float_format.hpp"
#include "text/literal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <mutex>

namespace cuberef {
namespace differ {
namespace {

template <class Bits>
Ordering<Bits> ordering_of(Scalar type) {
    if (!is_float(type))
        return {.flip = static_cast<Bits>(is_signed(type) ? Bits{1} << (bit_width(type) - 1) : 0)};
    const ir::FloatFormat format = ir::float_format(type);
    return {static_cast<Bits>(format.sign_bit()), ~(~Bits{0} >> 1),
            static_cast<Bits>(format.has_infinity ? format.infinity() : format.largest())};
}

/// The value of each bit pattern of a float of one or two bytes.
const float* value_table(Scalar type) {
    static std::array<std::vector<float>, scalar_table.size()> tables;
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    std::vector<float>& table = tables[static_cast<std::size_t>(type)];
    for (u64 bits = table.size(); bits <= ir::value_mask(type); ++bits)
        table.push_back(static_cast<float>(decode_float(type, bits)));
    return table.data();
}

/// Compares block by block. Numbers of up to four bytes are graded as u32 and f32, others as u64 and f64.
template <class Bits, class Real>
class Scan {
public:
    Scan(const Grader<Bits, Real>& grader, const Argument& expected, const Tolerance& tolerance)
        : grader_(grader), tolerance_(tolerance), element_(expected.element()),
          type_(Numbers(expected).type()), paired_(Numbers(expected).per_element() == 2),
          ordering_(ordering_of<Bits>(type_)) {}

    u64 block_elements() const { return paired_ ? block_numbers / 2 : block_numbers; }

    /// Adds `count` elements to `result`, and gives how many of them are wrong.
    u64 add(const std::byte* expected, const std::byte* actual, u64 count, Comparison& result) {
        widen(expected, count, expected_);
        widen(actual, count, actual_);
        const u64 largest =
            grader_.grade(expected_.data(), actual_.data(), ordering_, differs_.data(), ulps_.data());
        decode();
        const LargestErrors<Real> errors =
            grader_.excuse(values_.data(), errors_.data(), static_cast<Real>(tolerance_.absolute),
                           static_cast<Real>(tolerance_.relative), ulps_.data(), beyond_.data());
        if (paired_)
            for (Block<Bits>* block : {&differs_, &ulps_, &beyond_})
                merge_pairs(*block);
        result.largest_ulps = std::max(result.largest_ulps, largest);
        result.largest_absolute = std::max<double>(result.largest_absolute, errors.absolute);
        result.largest_relative = std::max<double>(result.largest_relative, errors.relative);
        const u64 differing = grader_.count_above(differs_.data(), 0);
        tally(count, differing, result.histogram);
        return tolerance_.is_exact() ? differing : grader_.count_above(beyond_.data(), limit());
    }

    /// For an element of the latest block.
    Mark mark(u64 i) const {
        if (differs_[i] == 0) return Mark::Identical;
        return tolerance_.is_exact() || beyond_[i] > limit() ? Mark::Wrong : Mark::Tolerated;
    }

private:
    template <class T>
    using Block = std::array<T, block_numbers>;
    static constexpr Bits lone_nan = ~Bits{0};

    Bits limit() const {
        return static_cast<Bits>(
            std::min<u64>(tolerance_.ulps.value_or(0), lone_nan - (is_float(type_) ? 1 : 0)));
    }

    template <class Narrow>
    static void extend(const std::byte* from, std::size_t bytes, Block<Bits>& to) {
        Block<Narrow> narrow{};
        std::memcpy(narrow.data(), from, bytes);
        for (std::size_t i = 0; i < block_numbers; ++i)
            to[i] = narrow[i];
    }

    /// Past `count` elements, the block is zeros.
    void widen(const std::byte* from, u64 count, Block<Bits>& to) const {
        const std::size_t bytes = count * size_of(element_);
        if (size_of(type_) == 1) {
            extend<u8>(from, bytes, to);
        } else if (size_of(type_) == 2) {
            extend<u16>(from, bytes, to);
        } else {
            std::memcpy(to.data(), from, bytes);
            std::fill(to.begin() + bytes / sizeof(Bits), to.end(), 0);
        }
        if (packing_of(element_) == 1) return;
        for (std::size_t i = block_numbers; i-- > 0;)
            to[i] = to[i / 2] >> (i % 2 * 4) & 15;
    }

    void decode() {
        const auto decode_floats = [&](const auto& value_of) {
            for (std::size_t i = 0; i < block_numbers; ++i) {
                values_[i] = value_of(expected_[i]);
                errors_[i] = value_of(actual_[i]) - values_[i];
            }
        };
        if (!is_float(type_)) {
            // From the distance, since two large integers can round to one float.
            const Bits flip = ordering_.flip;
            for (std::size_t i = 0; i < block_numbers; ++i) {
                const Bits bits = expected_[i];
                values_[i] = static_cast<Real>((bits & flip) != 0 ? Bits(2 * flip - bits) : bits);
                errors_[i] = static_cast<Real>(ulps_[i]);
            }
        } else if (size_of(type_) < sizeof(Real)) {
            decode_floats([table = value_table(type_)](Bits bits) { return table[bits]; });
        } else {
            decode_floats([](Bits bits) { return std::bit_cast<Real>(bits); });
        }
    }

    static void merge_pairs(Block<Bits>& block) {
        Block<Bits> merged{};
        for (std::size_t i = 0; i < block_numbers / 2; ++i)
            merged[i] = std::max(block[2 * i], block[2 * i + 1]);
        block = merged;
    }

    /// One pass for each binary digit of the block's largest distance.
    void tally(u64 count, u64 differing, ErrorHistogram& histogram) const {
        const u64 nans = is_float(type_) ? grader_.count_above(ulps_.data(), lone_nan - 1) : 0;
        histogram.identical += count - differing;
        histogram.nan += nans;
        u64 left = differing - nans;
        for (unsigned digits = 0; left > 0; ++digits) {
            const u64 above = digits == 8 * sizeof(Bits)
                                  ? 0
                                  : grader_.count_above(ulps_.data(), (Bits{1} << digits) - 1) - nans;
            histogram.by_ulps[digits] += left - above;
            left = above;
        }
    }

    const Grader<Bits, Real>& grader_;
    const Tolerance& tolerance_;
    Scalar element_;
    Scalar type_;
    bool paired_;
    Ordering<Bits> ordering_;
    alignas(64) Block<Bits> expected_, actual_, differs_, ulps_, beyond_;
    alignas(64) Block<Real> values_, errors_;
};

const std::byte* element_at(const Argument& buffer, u64 index) {
    return static_cast<const std::byte*>(buffer.data()) + index * size_of(buffer.element());
}

/// Leaves all but the index of the first mismatch empty.
template <class Bits, class Real>
Comparison scan_blocks(const Graders& graders, const Grader<Bits, Real>& grader, const Argument& expected,
                       const Argument& actual, const Tolerance& tolerance, std::vector<Mark>* marks) {
    Scan<Bits, Real> scan(grader, expected, tolerance);
    Comparison result{expected.element(), expected.size()};
    for (u64 start = 0; start < result.count; start += scan.block_elements()) {
        const u64 count = std::min(scan.block_elements(), result.count - start);
        const std::size_t bytes = count * size_of(result.element);
        const std::byte* const a = element_at(expected, start);
        const std::byte* const b = element_at(actual, start);
        if (count == scan.block_elements() ? graders.same(a, b, bytes) : std::memcmp(a, b, bytes) == 0) {
            result.histogram.identical += count;
            continue;
        }
        result.mismatches += scan.add(a, b, count, result);
        for (u64 i = 0; result.mismatches > 0 && !result.first; ++i)
            if (scan.mark(i) == Mark::Wrong) result.first = {start + i};
        for (u64 i = 0; marks && i < count; ++i)
            (*marks)[start + i] = scan.mark(i);
    }
    return result;
}

Comparison scan(const Graders& graders, const Argument& expected, const Argument& actual,
                const Tolerance& tolerance, std::vector<Mark>* marks) {
    const ir::DefaultFloatEnvironment environment;
    return size_of(component_of(expected.element())) == 8
               ? scan_blocks(graders, graders.wide, expected, actual, tolerance, marks)
               : scan_blocks(graders, graders.narrow, expected, actual, tolerance, marks);
}

} // namespace

std::vector<const Graders*> usable_graders() {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return {&avx2_graders, &baseline_graders};
#endif
    return {&baseline_graders};
}

void check_tolerance(const Tolerance& tolerance) {
    for (const double bound : {tolerance.absolute, tolerance.relative})
        if (!(bound >= 0))
            throw InputError(fmt::format("error: a tolerance must be zero or more, not {}", bound));
}

Mismatch mismatch_at(const Argument& expected, const Argument& actual, u64 index) {
    const Scalar type = expected.element();
    const std::byte* const a = element_at(expected, index);
    const std::byte* const b = element_at(actual, index);
    const Comparison alone = scan(baseline_graders, {type, a, 1, false}, {type, b, 1, false}, {}, nullptr);
    // Any byte but 0 is spelled `true`, which would hide the difference.
    const Scalar spelled = type == Scalar::Bool && std::max(*a, *b) > std::byte{1} ? Scalar::U8 : type;
    return {index, text::spell_scalar(spelled, a), text::spell_scalar(spelled, b),
            alone.histogram.nan > 0 ? std::nullopt : std::optional(alone.largest_ulps)};
}

Comparison compare_with(const Graders& graders, const Argument& expected, const Argument& actual,
                        const Tolerance& tolerance, std::vector<Mark>* marks) {
    check_tolerance(tolerance);
    if (expected.element() != actual.element() || expected.size() != actual.size())
        throw InputError(fmt::format("error: cannot compare {} elements of {} with {} of {}", expected.size(),
                                     to_string(expected.element()), actual.size(),
                                     to_string(actual.element())));
    if (marks) marks->assign(expected.size(), Mark::Identical);
    Comparison result = scan(graders, expected, actual, tolerance, marks);
    if (result.first) result.first = mismatch_at(expected, actual, result.first->index);
    return result;
}

} // namespace differ

std::vector<ErrorHistogram::Row> ErrorHistogram::rows() const {
    constexpr unsigned most_spelled_digits = 16;
    std::vector<Row> rows{
        {"identical", identical}, {"0 ULPs, other bits", by_ulps[0]}, {"1 ULP", by_ulps[1]}};
    for (unsigned digits = 2; digits < by_ulps.size(); ++digits)
        rows.push_back({digits <= most_spelled_digits
                            ? fmt::format("{}-{} ULPs", 1U << (digits - 1), (1U << digits) - 1)
                            : fmt::format("2^{}-2^{} ULPs", digits - 1, digits),
                        by_ulps[digits]});
    rows.push_back({"NaN on one side", nan});
    std::erase_if(rows, [](const Row& row) { return row.count == 0; });
    return rows;
}

Comparison compare(const Argument& expected, const Argument& actual, const Tolerance& tolerance,
                   std::vector<Mark>* marks) {
    static const differ::Graders& fastest = *differ::usable_graders().front();
    return differ::compare_with(fastest, expected, actual, tolerance, marks);
}

} // namespace cuberef
