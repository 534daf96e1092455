#pragma once

#include <cuberef/finding.hpp>

#include <unordered_map>

namespace cuberef::check {

/// One occurrence of a fault.
struct Instance {
    UnitId unit;
    /// How many probes the cube had run.
    u64 step = 0;
    /// The probe's operands. For a race, the index.
    std::array<u64, 2> details{};
    /// In a race, the unit that came earlier.
    UnitId other{};
    /// At a barrier or a matrix op, the units that are missing.
    std::vector<u32> absent{};

    bool precedes(const Instance& rest) const {
        return std::tie(unit.cube, step, unit.unit, other) <
               std::tie(rest.unit.cube, rest.step, rest.unit.unit, rest.other);
    }
};

struct Tally {
    u64 count = 0;
    /// The earliest, whichever thread saw it.
    Instance first{};
    /// For a race: every instance was of two stores of one value.
    bool same_value = true;

    void add(const Instance& instance, u64 times = 1) {
        if (count == 0 || instance.precedes(first)) first = instance;
        count += times;
    }
    void add(const Tally& more) {
        add(more.first, more.count);
        same_value &= more.same_value;
    }
};

/// A probe, and the earlier access of a race or the load of an unwritten value.
struct TallyKey {
    u32 probe = 0;
    u32 other = 0;

    friend auto operator<=>(const TallyKey&, const TallyKey&) = default;
    struct Hash {
        std::size_t operator()(TallyKey key) const { return u64{key.probe} << 32 | key.other; }
    };
};

using Tallies = std::unordered_map<TallyKey, Tally, TallyKey::Hash>;

} // namespace cuberef::check
