#pragma once

#include <cuberef/buffer.hpp>

namespace cuberef {

/// How far a result may be from the expected one. With nothing set, the bits must be equal. Otherwise a
/// number passes if it is within either bound, and any two NaNs are equal, as are the two zeros.
struct Tolerance {
    /// Steps between neighbouring values of the element type. For integers, a step is 1.
    std::optional<u64> ulps{};
    /// The bound on |actual - expected| is `absolute` + `relative` * |expected|. As in NumPy, it is computed
    /// in f32, or in f64 for numbers of eight bytes.
    double absolute = 0;
    double relative = 0;

    bool is_exact() const { return !ulps && absolute == 0 && relative == 0; }
};

/// How many elements are how far off. A complex or packed element counts once, by its worse number.
struct ErrorHistogram {
    u64 identical = 0;
    /// Entry k counts distances of k binary digits: 0 ULPs (other bits for a zero or NaN), 1, 2-3, 4-7, ...
    std::array<u64, 65> by_ulps{};
    /// A NaN on one side only.
    u64 nan = 0;

    struct Row {
        std::string label;
        u64 count = 0;
    };
    /// The entries that are not 0, in order.
    std::vector<Row> rows() const;
};

/// One element that differs.
struct Mismatch {
    /// In scalars.
    u64 index = 0;
    /// As `.cube` spells them.
    std::string expected, actual;
    /// Empty for a NaN on one side only.
    std::optional<u64> ulps;
};

struct Comparison {
    Scalar element = Scalar::U8;
    u64 count = 0;
    /// Elements beyond the tolerance.
    u64 mismatches = 0;
    std::optional<Mismatch> first{};
    ErrorHistogram histogram{};
    /// The largest errors, tolerated ones included, among pairs without a NaN.
    u64 largest_ulps = 0;
    double largest_absolute = 0;
    double largest_relative = 0;
};

/// What became of one element.
enum class Mark : u8 {
    Identical,
    Tolerated,
    Allowed, ///< Beyond the tolerance, but within a `Freedom`. Only `diff` gives this.
    Wrong,
};

/// Compares two buffers, and fills in `marks` if given. Throws `InputError` if their types or sizes differ.
Comparison compare(const Argument& expected, const Argument& actual, const Tolerance& tolerance = {},
                   std::vector<Mark>* marks = nullptr);

} // namespace cuberef
