#pragma once

#include "ir/kernel.hpp"

#include <span>

namespace cuberef::passes {

/// The least and greatest bits that a value can have, read as unsigned.
struct Range {
    u64 low = 0;
    u64 high = ~u64{0};

    static Range all(Scalar type) { return {0, ir::value_mask(type)}; }
    /// Whether comparing as unsigned is also how `type` compares these values.
    bool is_plain(Scalar type) const { return high <= largest(type); }
    static u64 largest(Scalar type) { return ir::value_mask(type) >> (is_signed(type) ? 1 : 0); }
};

/// The range of an arithmetic op's result, from those of its operands.
Range range_of(const ir::Op& op, std::span<const Range> operands);

} // namespace cuberef::passes
