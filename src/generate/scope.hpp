#pragma once

#include "generate/choices.hpp"
#include "runtime/profile.hpp"

#include <bitset>

namespace cuberef::generate {

/// What generated kernels may contain.
struct Scope {
    /// Everything that the profile has, at its own plane width. Throws `InputError` for an unknown name.
    explicit Scope(std::string_view profile_name);
    /// Everything, at every plane width.
    Scope();

    /// Its limits apply.
    runtime::Profile profile;
    runtime::Features features;
    /// Each kernel is made for one of these plane widths.
    std::vector<u32> planes;
    /// By `Opcode`. Indices and control flow use 32- and 64-bit integer arithmetic whatever this says.
    std::bitset<ir::op_table.size()> missing_ops;
    /// Atomics whose order shows in the results, which no GPU repeats.
    bool ordered_atomics = true;
    /// Plane ops that only some units of a plane reach.
    bool divergent_planes = true;
    /// Barriers that only some units reach, and reads of unwritten memory and of inactive lanes. Only cuberef
    /// defines these, and now and then they make a race.
    bool unspecified = false;
    /// About one index in so many is moved to where a bounds check is easily wrong.
    u32 stray_rarity = 16;

    bool has(Scalar type) const { return !features.missing_types.holds(type); }
    bool has(ir::Opcode code) const { return !missing_ops[static_cast<std::size_t>(code)]; }
    void remove(ir::Opcode code) { missing_ops.set(static_cast<std::size_t>(code)); }
};

struct Geometry {
    Dim3 cubes, dim;
    u32 plane = 32;

    /// Mostly small and odd, and now and then the largest cube.
    static Geometry choose(const Choices& choose, const Scope& scope);

    u32 cube_count() const { return static_cast<u32>(cubes.volume()); }
    u32 cube_size() const { return static_cast<u32>(dim.volume()); }
    u32 units() const { return cube_count() * cube_size(); }
    bool has_whole_planes() const { return cube_size() % plane == 0; }
    /// As in a launch block: "cubes(2) dim(8, 4)".
    std::string spelling() const;
};

} // namespace cuberef::generate
