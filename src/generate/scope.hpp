#pragma once

#include "generate/choices.hpp"
#include "runtime/profile.hpp"

#include <cuberef/finding.hpp>

#include <bitset>

namespace cuberef::generate {

inline constexpr auto group_names =
    std::to_array<std::string_view>({"math", "planes", "atomics", "matrices", "barriers", "async", "print"});

using FindingKinds = std::bitset<finding_kind_names.size()>;

/// The kinds that generated kernels may have. cuberef defines their results.
inline constexpr std::array defined_findings{FindingKind::OutOfBounds, FindingKind::UndefinedArithmetic};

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
    /// By `Scalar`, beyond those that `features` lacks. Every kernel may use bool, u32 and i32.
    std::bitset<scalar_table.size()> missing_types, missing_atomics;
    /// By `Opcode`. Indices and control flow use 32- and 64-bit integer arithmetic whatever this says.
    std::bitset<ir::op_table.size()> missing_ops;
    /// A kernel in which the checker finds one of these is drawn again.
    FindingKinds missing_findings;
    /// Atomics whose order shows in the results, which no GPU repeats.
    bool ordered_atomics = true;
    /// Functions whose results show the last bits of the f64 library, which a GPU takes from its vendor.
    bool f64_functions = true;
    /// Barriers that only some units reach, and reads of unwritten memory and of inactive lanes. Only cuberef
    /// defines these, and now and then they make a race.
    bool unspecified = false;
    /// About one index in so many is moved to where a bounds check is easily wrong.
    u32 stray_rarity = 16;

    bool has(Scalar type) const {
        return !missing_types[static_cast<std::size_t>(type)] && !features.missing_types.holds(type);
    }
    bool has_atomics(Scalar type) const {
        return has(type) && !missing_atomics[static_cast<std::size_t>(type)] &&
               !features.missing_atomics.holds(type);
    }
    bool has(ir::Opcode code) const { return !missing_ops[static_cast<std::size_t>(code)]; }
    void remove(ir::Opcode code) { missing_ops.set(static_cast<std::size_t>(code)); }
    void remove(Scalar type);
    void remove(FindingKind kind) { missing_findings.set(static_cast<std::size_t>(kind)); }
    /// Takes out a type, a function as `.cube` spells it, or one of `group_names` or `defined_findings`.
    /// Gives whether it is one.
    bool remove(std::string_view name);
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
