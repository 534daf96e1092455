#pragma once

#include "ir/kernel.hpp"

namespace cuberef::differ {

/// What a coverage probe shows. Its operands are u64.
enum class Sight : u8 {
    Iteration, ///< None: a loop goes round.
    Choice,    ///< A condition.
    Equality,  ///< The bits of two numbers that are compared.
    Order,     ///< The same.
    Index,     ///< An index and its array's length.
};

struct CoverageSite {
    Sight sight;
    ir::Location location{};
};

/// Adds probes to a kernel at `Stage::Scalars`. Each one's number is its place in the result.
std::vector<CoverageSite> add_coverage_probes(ir::Kernel& kernel);

} // namespace cuberef::differ
