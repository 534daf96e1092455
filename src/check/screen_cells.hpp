#pragma once

#include "check/screen.hpp"

namespace cuberef::check {

/// A cell holds a unit's number, the kinds of access in the whole launch, and the kinds under that number.
/// Different units may share a cell as long as their kinds do not add up to `exclusive`.
namespace cell {
inline constexpr int read = 1, atomic = 2, exclusive = 3;
inline constexpr int ever_shift = 2, number_shift = 4;
inline constexpr u32 numbers = 1U << 27;
} // namespace cell

struct ScreenedAccess {
    /// The page and the cells that `Reach::first_cell` counts from.
    Screen::Page* pages;
    u32* cells;
    Reach reach;
    Screen::Numbers numbers;
    u32 units;
    int kind;
    bool locks;
};

/// Returns whether the access conflicts with one by another cube.
bool screen_cells(const ScreenedAccess& access, const interp::ProbeEvent& event);

} // namespace cuberef::check
