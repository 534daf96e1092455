#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// How a kernel writes down its atomics, for the runtime to make later in order.
///
/// The log is one more parameter: rows of `ring` entries, in which a cube uses the column of its position
/// modulo `ring`. Row 0 has the number of entries below it, and must start at zero.
struct AtomicLogLayout {
    static constexpr u32 ring = 1024;
    static constexpr unsigned site_bits = 3;

    struct Entry {
        /// The index, above the number of the site. In row 0, the count.
        u64 place;
        u64 operand;
    };

    struct Site {
        ir::Opcode code;
        u32 memory;
        Scalar type;
    };

    u32 parameter = 0;
    u32 rows = 0;
    std::vector<Site> sites;
};

/// Where cubes must keep their order only for a few atomics whose results nothing reads, as in a float sum,
/// makes the kernel log them instead. Up to `ring` neighbouring cubes may then run at once.
std::optional<AtomicLogLayout> defer_atomics(Lowered& lowered);

} // namespace cuberef::passes
