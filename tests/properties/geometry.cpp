#include "geometry.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace cuberef::test {
namespace {

u32 coordinate(Dim3 extents, u32 flat, unsigned axis) {
    return std::array{flat % extents.x, flat / extents.x % extents.y, flat / extents.x / extents.y}[axis];
}

} // namespace

std::function<u32(u32, u32)> builtin(const Geometry& geometry, std::string_view name, Dim3 cluster) {
    const Dim3 cubes = geometry.cubes, dim = geometry.dim;
    const u32 plane = geometry.plane;
    const auto fixed = [](u64 value) { return [value](u32, u32) { return static_cast<u32>(value); }; };
    const auto absolute = [=](u32 cube, u32 unit, unsigned axis) {
        return coordinate(cubes, cube, axis) * dim[axis] + coordinate(dim, unit, axis);
    };
    const auto in_cluster = [=](u32 cube, unsigned axis) {
        return coordinate(cubes, cube, axis) % cluster[axis];
    };
    if (name.ends_with("_X") || name.ends_with("_Y") || name.ends_with("_Z")) {
        const unsigned axis = name.back() - 'X';
        if (name.starts_with("UNIT_POS")) return [=](u32, u32 unit) { return coordinate(dim, unit, axis); };
        if (name.starts_with("CUBE_POS_CLUSTER"))
            return [=](u32 cube, u32) { return in_cluster(cube, axis); };
        if (name.starts_with("CUBE_POS")) return [=](u32 cube, u32) { return coordinate(cubes, cube, axis); };
        if (name.starts_with("CUBE_DIM")) return fixed(dim[axis]);
        if (name.starts_with("CUBE_COUNT")) return fixed(cubes[axis]);
        if (name.starts_with("CUBE_CLUSTER_DIM")) return fixed(cluster[axis]);
        return [=](u32 cube, u32 unit) { return absolute(cube, unit, axis); };
    }
    if (name == "UNIT_POS") return [](u32, u32 unit) { return unit; };
    if (name == "CUBE_POS") return [](u32 cube, u32) { return cube; };
    if (name == "CUBE_DIM") return fixed(dim.volume());
    if (name == "CUBE_COUNT") return fixed(cubes.volume());
    if (name == "CUBE_CLUSTER_DIM") return fixed(cluster.volume());
    if (name == "PLANE_DIM") return fixed(plane);
    if (name == "PLANE_POS") return [=](u32, u32 unit) { return unit / plane; };
    if (name == "UNIT_POS_PLANE") return [=](u32, u32 unit) { return unit % plane; };
    if (name == "CUBE_POS_CLUSTER")
        return [=](u32 cube, u32) {
            return in_cluster(cube, 0) + cluster.x * (in_cluster(cube, 1) + cluster.y * in_cluster(cube, 2));
        };
    if (name != "ABSOLUTE_POS") throw std::logic_error("no builtin is called " + std::string(name));
    return [=](u32 cube, u32 unit) {
        return absolute(cube, unit, 0) +
               cubes.x * dim.x * (absolute(cube, unit, 1) + cubes.y * dim.y * absolute(cube, unit, 2));
    };
}

Variant Variant::choose(const Choices& choose) {
    return {choose.among({None, None, None, None, None, Overlapping, BeyondCaches, BeyondShortOffsets}),
            choose.one_in(5)};
}

std::string Variant::heading(std::string_view name, std::vector<std::string> parameters) const {
    if (ballast != None) parameters.emplace_back("ballast: mut [u8], twin: [u8]");
    return fmt::format("{}{}kernel {}({})",
                       ballast == Overlapping ? "// Bind twin to the memory of ballast\n" : "",
                       wide_addresses ? "#[address(u64)]\n" : "", name, fmt::join(parameters, ", "));
}

std::size_t Variant::ballast_bytes() const {
    return std::array<std::size_t, 4>{0, 1, 256 << 20, 3U << 30}[ballast];
}

} // namespace cuberef::test
