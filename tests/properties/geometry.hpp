#pragma once

#include "generate/scope.hpp"

namespace cuberef::test {

using generate::Choices;
using generate::Geometry;

/// What the builtin of that name is in one unit of one cube, both given by their flat positions.
std::function<u32(u32 cube, u32 unit)> builtin(const Geometry& geometry, std::string_view name,
                                               Dim3 cluster = {});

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
