#include "generate/scope.hpp"

#include "ir/asynchrony.hpp"
#include "ir/matrix.hpp"
#include "text/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::generate {
namespace {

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

Dim3 within_limits(Dim3 dim, const runtime::Profile& profile) {
    dim.z = std::min({dim.z, profile.cube_dim.z, profile.units_per_cube});
    dim.y = std::min({dim.y, profile.cube_dim.y, profile.units_per_cube / dim.z});
    dim.x = std::min({dim.x, profile.cube_dim.x, profile.units_per_cube / (dim.y * dim.z)});
    return dim;
}

std::string_view group_of(ir::Opcode code) {
    using enum ir::Opcode;
    const bool is_inexact =
        code == Log1p || code == Erf || code == InverseSqrt || code == Rhypot || code == Powi;
    if (is_inexact || (ir::info(code).tier == ir::Tier::Library && code != Fmod)) return "math";
    if (ir::is_plane_op(code) || code == SyncPlane) return "planes";
    if (ir::is_atomic(code)) return "atomics";
    if (ir::is_matrix_op(code)) return "matrices";
    if (ir::is_cube_barrier(code)) return "barriers";
    if (ir::is_async_op(code)) return "async";
    return code == Print ? "print" : "";
}

std::string listed(Dim3 extents) {
    const auto [x, y, z] = extents;
    if (z != 1) return fmt::format("{}, {}, {}", x, y, z);
    return y != 1 ? fmt::format("{}, {}", x, y) : std::to_string(x);
}

} // namespace

Scope::Scope(std::string_view profile_name)
    : profile(runtime::find_profile(profile_name)), features(profile.features()), planes{profile.plane} {
    if (!features.asynchrony) remove("async");
}

Scope::Scope() : Scope("default") {
    planes = {32, 32, 1, 4, 8, 16, 64};
}

void Scope::remove(Scalar type) {
    missing_types.set(static_cast<std::size_t>(type));
}

bool Scope::remove(std::string_view name) {
    if (const std::optional<Type> type = parse_type(name); type && !type->is_line()) {
        remove(type->scalar);
        return type != Scalar::Bool && type != Scalar::U32 && type != Scalar::I32;
    }
    for (const FindingKind kind : defined_findings)
        if (name_of(kind) == name) {
            remove(kind);
            return true;
        }
    bool found = false;
    for (std::size_t i = 0; i < ir::op_table.size(); ++i) {
        const auto code = static_cast<ir::Opcode>(i);
        const bool is_called = text::is_function(code) && ir::info(code).spelling == name;
        if (!is_called && (group_of(code) != name || name.empty())) continue;
        remove(code);
        found = true;
    }
    return found;
}

Geometry Geometry::choose(const Choices& choose, const Scope& scope) {
    Geometry geometry{1, within_limits(choose_dim(choose), scope.profile), choose.among(scope.planes)};
    const u32 most = std::clamp(1200 / geometry.cube_size(), 2U, 40U);
    if (choose.one_in(3) && most >= 4)
        geometry.cubes = {choose.between(1, std::min(most / 4, 3U)), choose.between(1, 2),
                          choose.between(1, 2)};
    else
        geometry.cubes = choose.between(1, choose.one_in(4) ? most : std::min(most, 4U));
    return geometry;
}

std::string Geometry::spelling() const {
    return fmt::format("cubes({}) dim({})", listed(cubes), listed(dim));
}

} // namespace cuberef::generate
