#pragma once

#include <cuberef/type.hpp>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuberef {

enum class FindingKind : u8 {
    OutOfBounds,
    Uninitialized,
    Race,
    BarrierDivergence,
    InactiveLane,
    UndefinedArithmetic,
};

/// Indexed by `FindingKind`.
inline constexpr auto finding_kind_names =
    std::to_array<std::string_view>({"out-of-bounds", "uninitialized", "race", "barrier-divergence",
                                     "inactive-lane", "undefined-arithmetic"});

constexpr std::string_view name_of(FindingKind kind) {
    return finding_kind_names[static_cast<std::size_t>(kind)];
}

/// One unit of a launch, by its flattened positions.
struct UnitId {
    u64 cube = 0;
    u32 unit = 0;
    friend auto operator<=>(const UnitId&, const UnitId&) = default;
};

/// A place in the source that has a part in a finding.
struct FindingPlace {
    std::string file;
    u32 line = 0;
    u32 column = 0;
    /// What happened there, and in which unit.
    std::string note;
};

/// One fault in a kernel, however often it happened. It describes the first instance.
struct Finding {
    FindingKind kind = FindingKind::OutOfBounds;
    /// One line.
    std::string message;
    /// The fault's own place comes first.
    std::vector<FindingPlace> places;
    /// The message and the places as a compiler would print them, with the source's text.
    std::string diagnostic;
    UnitId unit;
    /// Empty if no array is involved.
    std::string array;
    u64 index = 0;
    u64 count = 1;
};

/// A known finding: those of this kind that involve this line are not reported.
struct Waiver {
    FindingKind kind = FindingKind::OutOfBounds;
    u32 line = 0;
};

/// An element of a buffer parameter, counted in scalars.
struct ElementId {
    std::string buffer;
    u64 index = 0;
};

/// The store or atomic that last changed an element.
struct Writer {
    UnitId unit;
    FindingPlace place;
};

} // namespace cuberef
