#pragma once

#include "passes/pipeline.hpp"

namespace cuberef::passes {

/// The bits of UNIT_POS.
inline constexpr unsigned unit_bits = 10;

/// How a value differs among the active units of a cube. With u for UNIT_POS,
///
///     value(u) = base(u & opaque) + sum of step[b] over the bits b that are set in u
///
/// in the value's own wrapping arithmetic, for some function `base`. Only integers have steps, and an
/// opaque bit has none. So `UNIT_POS_Y * n + UNIT_POS_X` in a 16x16 cube has steps 1, 2, 4, 8 and is
/// opaque above them: each row is contiguous, wherever it starts.
///
/// Take an aligned group of 2^k units over which a pure op's result is affine. The op applied to its
/// operands' values in the group's first unit gives the result's value there, whether or not that unit
/// is active. So an engine can hold such a value as one scalar for each group.
struct Shape {
    u32 opaque = 0;
    std::array<i64, unit_bits> step{};
    /// `base` is `residue` modulo 2^`known_bits`.
    u8 known_bits = 0;
    u64 residue = 0;
    /// It may differ from cube to cube, or from one time to the next within a cube. Otherwise it is a
    /// pure function of the launch's arguments and UNIT_POS.
    bool changes = false;

    /// The bits of UNIT_POS that the value depends on.
    u32 dependence() const;
    /// The same in all units of the cube.
    bool is_uniform() const { return dependence() == 0; }
    /// The same within each aligned group of `units`, a power of two.
    bool is_uniform_over(u32 units) const { return (dependence() & (units - 1)) == 0; }
    /// Within each such group, the first unit's value plus `offset`.
    bool is_affine_over(u32 units) const { return (opaque & (units - 1)) == 0; }
    /// The sum of the steps for unit `unit`.
    i64 offset(u32 unit) const;
    /// The constant difference between neighbours within each such group, if there is one.
    std::optional<i64> stride_over(u32 units) const;

    friend bool operator==(const Shape&, const Shape&) = default;
};

/// The uniform/affine analysis of a kernel on core types.
///
/// Inside a loop that units leave at different times, shapes describe the units still in it: a counter
/// stays uniform there, and only the loop's results vary.
class Shapes {
public:
    /// `lockstep`, a power of two, is how many neighbouring units the engine always runs together.
    /// Memory that the kernel writes may change between such groups, so a load from it is opaque above
    /// them. That keeps every shape true even in a kernel with races, and bounds checks sound.
    Shapes(const ir::Kernel& kernel, const Specialisation& specialisation, u32 lockstep);

    Shape operator[](ir::Value value) const;

private:
    std::vector<Shape> shapes_;
};

/// Whether what a load from this memory gives can change while the kernel runs.
bool may_change(const ir::Memory& memory, const Specialisation& specialisation);

} // namespace cuberef::passes
