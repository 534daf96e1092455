#pragma once

#include "interp/assembler.hpp"
#include "passes/shapes.hpp"

#include <map>
#include <span>

namespace cuberef::interp {

/// The outermost block runs once for each `run`, and the next once for each cube.
inline constexpr u32 launch_depth = 0;
inline constexpr u32 cube_depth = 1;

/// Where a value is.
struct Held {
    /// The value in unit 0, if it is uniform or affine. Otherwise no register.
    Operand base{};
    /// What other units add to the base. Null if the value is uniform.
    const Pattern* pattern = nullptr;
    /// For a value with a base, no register until something needs its lanes.
    Operand lanes{};
    /// Of the block that computes it.
    u32 depth = 0;

    bool has_base() const { return base.slot != 0; }
    bool is_uniform() const { return has_base() && pattern == nullptr; }
    /// The register that defines it.
    Operand home() const { return has_base() ? base : lanes; }
};

/// An assembler that knows the kernel's values, and converts between their forms.
class Emitter : public Assembler {
public:
    /// Opens the launch's block.
    Emitter(const passes::Lowered& lowered, Program& program);

    const passes::Lowered& lowered() const { return *lowered_; }
    Program& program() const { return *program_; }
    passes::Shape shape(ir::Value value) const { return shapes_[value]; }
    /// Whether the current block runs for every unit of the cube.
    bool all_active() const { return mask().slot == whole_cube_.slot; }

    /// A mask of the first group alone.
    Operand first_group() const { return first_group_; }

    Held& held(ir::Value value);
    /// New registers in the current block.
    Held new_base(const Pattern* pattern = nullptr);
    Held new_lanes(Scalar type);
    /// Lanes that are the same in every group. Compute them under `first_group`.
    Held new_group(Scalar type);
    /// In the cheapest form that the value's shape allows.
    Held new_home(ir::Value value);
    /// Null for a shape without steps.
    const Pattern* pattern(const passes::Shape& shape, Scalar type);

    /// Makes them on first use, in the block that computes the value.
    Operand lanes(ir::Value value);
    /// The base of a value whose active units follow `pattern`.
    Operand base(ir::Value value, const Pattern* pattern = nullptr);
    /// The value, in a register that can be moved to `to`.
    Operand source(ir::Value value, const Held& to);
    /// With `blend`, inactive units keep what they had.
    void move(Operand to, Operand from, bool blend = false);

    /// Whether `results` registers like `result`, computed from these values alone, are better made once
    /// for the launch. A yes for full lanes is charged to a budget, since they take up cache throughout.
    bool hoists(std::span<const ir::Value> operands, Storage result, std::size_t results = 1);

    /// The memory of an access, counted in its type as far as `reach`.
    Operand view(const ir::Op& op, u64 reach);

private:
    void place_arrays();

    const passes::Lowered* lowered_;
    Program* program_;
    passes::Shapes shapes_;
    Operand whole_cube_;
    Operand first_group_;
    std::size_t hoisting_budget_;
    std::vector<Held> values_;
    /// By the size of the type, then the bits.
    std::map<std::pair<u32, u64>, Held> constants_;
    /// By the type's bits, then the steps.
    std::map<std::array<u64, passes::unit_bits + 1>, const Pattern*> patterns_;
    std::map<std::array<u64, 3>, Operand> views_;
    /// For each memory, its `ViewSource::place`.
    std::vector<u64> places_;
};

} // namespace cuberef::interp
