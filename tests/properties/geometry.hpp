#pragma once

#include "choices.hpp"

namespace cuberef::test {

struct Geometry {
    Dim3 cubes, dim;
    u32 plane = 32;

    /// Mostly small and odd, and now and then a full cube of 1,024 units.
    static Geometry choose(const Choices& choose);

    u32 cube_count() const { return static_cast<u32>(cubes.volume()); }
    u32 cube_size() const { return static_cast<u32>(dim.volume()); }
    u32 units() const { return cube_count() * cube_size(); }

    /// What the builtin of that name is in one unit of one cube, both given by their flat positions.
    std::function<u32(u32 cube, u32 unit)> builtin(std::string_view name) const;
    /// As in a launch block: "cubes(2, 1, 1) dim(8, 4, 1)".
    std::string spelling() const;
};

} // namespace cuberef::test
