#include "geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace cuberef::test {
namespace {

u32 coordinate(Dim3 extents, u32 flat, unsigned axis) {
    return std::array{flat % extents.x, flat / extents.x % extents.y, flat / extents.x / extents.y}[axis];
}

Dim3 choose_dim(const Choices& choose) {
    switch (choose.below(8)) {
    case 0:
    case 1: return choose.between(1, 140);
    case 2:
    case 3: return choose.among({16U, 32U, 64U, 128U, 256U, 48U, 96U});
    case 4: return {choose.among({2U, 4U, 8U, 16U, 32U, 64U}), choose.among({2U, 3U, 4U, 8U})};
    case 5: return {choose.between(1, 35), choose.between(1, 7)};
    case 6: return {choose.among({1U, 2U, 3U, 4U, 5U, 8U, 16U}), choose.between(1, 4), choose.between(2, 5)};
    default: return choose.among<Dim3>({1, {1, 70}, {1, 1, 64}, {16, 16}, 257, 1000, 1024, {16, 8, 8}});
    }
}

} // namespace

Geometry Geometry::choose(const Choices& choose) {
    Geometry geometry{1, choose_dim(choose), choose.among({32U, 32U, 1U, 4U, 8U, 16U, 64U})};
    const u32 most = std::clamp(1200 / geometry.cube_size(), 2U, 40U);
    if (choose.one_in(3) && most >= 4)
        geometry.cubes = {choose.between(1, std::min(most / 4, 3U)), choose.between(1, 2),
                          choose.between(1, 2)};
    else
        geometry.cubes = choose.between(1, choose.one_in(4) ? most : std::min(most, 4U));
    return geometry;
}

std::function<u32(u32, u32)> Geometry::builtin(std::string_view name) const {
    const auto fixed = [](u32 value) { return [value](u32, u32) { return value; }; };
    const auto absolute = [*this](u32 cube, u32 unit, unsigned axis) {
        return coordinate(cubes, cube, axis) * dim[axis] + coordinate(dim, unit, axis);
    };
    if (name.ends_with("_X") || name.ends_with("_Y") || name.ends_with("_Z")) {
        const unsigned axis = name.back() - 'X';
        if (name.starts_with("UNIT_POS"))
            return [*this, axis](u32, u32 unit) { return coordinate(dim, unit, axis); };
        if (name.starts_with("CUBE_POS"))
            return [*this, axis](u32 cube, u32) { return coordinate(cubes, cube, axis); };
        if (name.starts_with("CUBE_DIM")) return fixed(dim[axis]);
        if (name.starts_with("CUBE_COUNT")) return fixed(cubes[axis]);
        return [=](u32 cube, u32 unit) { return absolute(cube, unit, axis); };
    }
    if (name == "UNIT_POS") return [](u32, u32 unit) { return unit; };
    if (name == "CUBE_POS") return [](u32 cube, u32) { return cube; };
    if (name == "CUBE_DIM") return fixed(cube_size());
    if (name == "CUBE_COUNT") return fixed(cube_count());
    if (name == "PLANE_DIM") return fixed(plane);
    if (name == "PLANE_POS") return [*this](u32, u32 unit) { return unit / plane; };
    if (name == "UNIT_POS_PLANE") return [*this](u32, u32 unit) { return unit % plane; };
    if (name != "ABSOLUTE_POS") throw std::logic_error("no builtin is called " + std::string(name));
    return [*this, absolute](u32 cube, u32 unit) {
        return absolute(cube, unit, 0) +
               cubes.x * dim.x * (absolute(cube, unit, 1) + cubes.y * dim.y * absolute(cube, unit, 2));
    };
}

std::string Geometry::spelling() const {
    return fmt::format("cubes({}, {}, {}) dim({}, {}, {})", cubes.x, cubes.y, cubes.z, dim.x, dim.y, dim.z);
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
