#pragma once

#include "ir/limits.hpp"

#include <cuberef/type.hpp>

#include <bitset>

namespace cuberef::check {

/// Which probes a kernel gets. Each plan is compiled apart.
struct Plan {
    /// Only what the `Ledger` needs, in place of everything else.
    bool for_ledger = false;
    bool traces = false;
    bool watches = false;
    /// Planes take turns, and odd lanes store before even ones.
    bool reorders = false;
    /// The parameters that have bytes which nothing has written.
    std::bitset<ir::limits::parameters> unwritten{};

    friend bool operator==(const Plan&, const Plan&) = default;
};

} // namespace cuberef::check
