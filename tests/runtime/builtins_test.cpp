#include "runtime/on_device.hpp"

#include <cuberef/ops.hpp>

#include <map>

namespace cuberef::test {
namespace {

CUBEREF_ON_DEVICE(Builtins);

/// Each unit appends one row, so that no builtin decides where its own value goes.
Kernel reporter() {
    std::string body;
    for (std::size_t i = 0; i < ir::builtin_names.size(); ++i)
        body += fmt::format("out[row + {}] = {};\n", i, ir::builtin_names[i]);
    return parse(fmt::format(
        "kernel k(rows: mut [u32], out: mut [u32]) {{ let row = atomic_add(rows[0], 1) * {};\n{}}}",
        ir::builtin_names.size(), body));
}

Dim3 coordinates(u32 flat, Dim3 extents) {
    return {flat % extents.x, flat / extents.x % extents.y, flat / extents.x / extents.y};
}

std::map<std::string, u32> formulas(Dim3 cubes, Dim3 dim, u32 plane, u32 cube, u32 unit) {
    std::map<std::string, u32> values{
        {"PLANE_DIM", plane}, {"PLANE_POS", unit / plane}, {"UNIT_POS_PLANE", unit % plane}};
    const auto add = [&](const std::string& name, u64 flat, Dim3 axes) {
        values.insert({{name, flat}, {name + "_X", axes.x}, {name + "_Y", axes.y}, {name + "_Z", axes.z}});
    };
    const Dim3 c = coordinates(cube, cubes);
    const Dim3 u = coordinates(unit, dim);
    const Dim3 a{c.x * dim.x + u.x, c.y * dim.y + u.y, c.z * dim.z + u.z};
    add("UNIT_POS", unit, u);
    add("CUBE_POS", cube, c);
    add("CUBE_CLUSTER_DIM", 1, {1, 1, 1});
    add("CUBE_POS_CLUSTER", 0, {0, 0, 0});
    add("CUBE_DIM", dim.volume(), dim);
    add("CUBE_COUNT", cubes.volume(), cubes);
    add("ABSOLUTE_POS", a.x + cubes.x * dim.x * (a.y + cubes.y * dim.y * a.z), a);
    return values;
}

TEST_P(Builtins, FollowTheirFormulas) {
    struct Geometry {
        Dim3 cubes, dim;
        u32 plane;
    };
    const Kernel kernel = reporter();
    for (const auto& [cubes, dim, plane] : {Geometry{{3, 2, 2}, {5, 3, 7}, 32},
                                            {{2, 5, 3}, {1, 1, 1}, 64},
                                            {{1, 1, 3}, {1, 11, 3}, 4},
                                            {{2, 1, 1}, {8, 4, 32}, 16},
                                            {{1, 2, 1}, {67, 1, 2}, 1}}) {
        const u32 units = dim.volume();
        std::vector<u32> rows(1);
        std::vector<u32> out(cubes.volume() * units * ir::builtin_names.size());
        device({.plane = plane}).launch(kernel, cubes, dim, rows, out);
        ASSERT_EQ(rows[0], cubes.volume() * units);
        for (u32 row = 0; row < rows[0]; ++row) {
            const auto expected = formulas(cubes, dim, plane, row / units, row % units);
            for (std::size_t i = 0; i < ir::builtin_names.size(); ++i)
                ASSERT_EQ(out[row * ir::builtin_names.size() + i],
                          expected.at(std::string(ir::builtin_names[i])))
                    << ir::builtin_names[i] << " in row " << row << " with " << units << " units";
        }
    }
}

TEST_P(Builtins, EveryUnitRunsOnceAtAnyThreadCount) {
    const Kernel kernel = parse("kernel k(out: mut [u32]) { out[ABSOLUTE_POS] += 1; }");
    for (const unsigned threads : {1, 2, 7}) {
        std::vector<u32> out(37 * 11 * 13 * 3 * 5 * 2 + 1);
        device({.threads = threads}).launch(kernel, {37, 11, 13}, {3, 5, 2}, out);
        EXPECT_EQ(std::ranges::count(out, 1), out.size() - 1);
        EXPECT_EQ(out.back(), 0);
    }
}

TEST_P(Builtins, ZeroCubesLaunchNothing) {
    const Kernel kernel = parse("kernel k(out: mut [u32]) { out[0] = 1; }");
    std::vector<u32> out(1);
    for (const Dim3 cubes : {Dim3{0}, {5, 0}, {~0U, ~0U, 0}})
        device().launch(kernel, cubes, 8, out);
    EXPECT_EQ(out[0], 0);
}

} // namespace
} // namespace cuberef::test
