#pragma once

#include "ir/kernel.hpp"

#include <span>

namespace cuberef::passes {

using Wide = __int128_t;

/// The numbers `low`, `low + step`, ... up to `high`. A value is in the range if it equals one of them
/// modulo 2 to its width, so a u32 that may be -2 to 5 needs no wider a range than that.
struct Range {
    Wide low = 0;
    Wide high = 0;
    /// 0 for a single number.
    Wide step = 0;

    static Range between(Wide low, Wide high) { return {low, high, low == high ? 0 : 1}; }
    static Range all(Scalar type);
    static Range of(ir::Value constant);

    bool is_single() const { return low == high; }
    /// The same values as the numbers that `type` takes them for, or all if they wrap past its ends.
    Range read_as(Scalar type) const;
    bool holds(u64 bits, Scalar type) const;
};

/// The range of an arithmetic op's result, from those of its operands.
Range range_of(const ir::Op& op, std::span<const Range> operands);
Range sum(const Range& a, const Range& b, Scalar type);
Range product(const Range& a, const Range& b, Scalar type);
/// A range that holds the values of both.
Range joined(const Range& a, const Range& b, Scalar type);
/// A range that holds each value that is in both.
Range shared(const Range& a, const Range& b, Scalar type);

} // namespace cuberef::passes
