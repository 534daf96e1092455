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

/// What a kernel is compiled for besides its geometry, none of which may change its results.
struct Variant {
    /// Buffers that the kernel never touches, whose size or overlap makes the engines pick other code.
    enum Ballast : u8 { None, Overlapping, BeyondCaches, BeyondShortOffsets };
    Ballast ballast = None;
    bool wide_addresses = false;

    static Variant choose(const Choices& choose);

    /// "kernel NAME(PARAMETERS)", with the ballast's two parameters last.
    std::string heading(std::string_view name, std::vector<std::string> parameters) const;
    std::size_t ballast_bytes() const;
};

} // namespace cuberef::test
