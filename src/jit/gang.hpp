#pragma once

#include "jit/cube.hpp"

#include <span>

namespace cuberef::jit {

/// For each part, a vector of i1: its active units.
using Mask = LlvmValues;

/// An integer as a run-time value plus a constant, which an address can take as its displacement.
struct Biased {
    llvm::Value* value;
    i64 bias = 0;
};

/// The neighbouring units that run in lockstep, and the values that they hold.
///
/// A gang is `parts` vectors of `width` units. A value is *held* as one LLVM value for each of its
/// `leaders`: the parts that differ in bits on which its shape is opaque. Other parts follow from a leader by
/// the shape's steps. What is held is the first unit's scalar if the shape is affine over the width, and
/// else a vector. It is right wherever any unit that follows it is active.
///
/// At least one unit of the gang is always active.
class Gang {
public:
    Gang(Cube& owner, u32 vector_width, u32 vector_count, llvm::Value* first, Mask active);

    Cube& cube;
    Code& code;
    const u32 width;
    const u32 parts;
    /// UNIT_POS of the first unit, as i32.
    llvm::Value* const first_unit;
    Mask mask;

    u32 units() const { return width * parts; }
    passes::Shape shape(ir::Value value) const { return cube.schedule.shapes[value]; }
    bool is_scalar(ir::Value value) const { return shape(value).is_affine_over(width); }
    /// The same in all units of the gang, so that it can decide a real branch.
    bool is_uniform(ir::Value value) const { return shape(value).is_uniform_over(units()); }
    llvm::SmallVector<u32, 4> leaders(ir::Value value) const;
    u32 leader_of(ir::Value value, u32 part) const { return part & leader_bits(shape(value)); }

    bool can_read(ir::Value value) const {
        return cube.schedule.home(value) == Home::Cube || held_.contains(value.id());
    }
    /// `held` has one entry for each leader.
    void define(ir::Value value, llvm::ArrayRef<llvm::Value*> held);
    void define(ir::Value value, llvm::SmallVector<Biased, 4> held) { held_[value.id()] = std::move(held); }
    /// The same for several values, whose entries stand one after the other.
    void define(const ir::Values& values, llvm::ArrayRef<llvm::Value*> held);

    /// What is held for the part, or would be if it were a leader.
    Biased biased(ir::Value value, u32 part) const;
    llvm::Value* summed(Biased biased) const;
    /// Only if `is_scalar`: the value in the part's first unit.
    llvm::Value* scalar(ir::Value value, u32 part) const { return summed(biased(value, part)); }
    llvm::Value* vector(ir::Value value, u32 part) const;

    /// What to hold for each of `destinations` to make it equal its source.
    LlvmValues held_as(std::span<const ir::Value> sources, const ir::Values& destinations) const;
    LlvmValues zeros_for(const ir::Values& destinations) const;
    /// The active units of all parts that follow this leader of `value`.
    llvm::Value* followers_mask(ir::Value value, u32 leader) const;
    /// `fresh` where units are active and `old` elsewhere, both held as for `destinations`.
    LlvmValues blend(const ir::Values& destinations, llvm::ArrayRef<llvm::Value*> fresh,
                     llvm::ArrayRef<llvm::Value*> old) const;

    /// The active units in which `condition` equals `wanted`.
    Mask narrowed(ir::Value condition, bool wanted) const;
    llvm::Value* any_active(const Mask& units) const;

private:
    u32 leader_bits(const passes::Shape& form) const { return form.opaque / width & (parts - 1); }

    std::unordered_map<u32, llvm::SmallVector<Biased, 4>> held_;
};

/// Emits a barrier-free op for the gang.
void emit_op(Gang& gang, const ir::Op& op);
void emit_branch(Gang& gang, const ir::Op& op);
void emit_loop(Gang& gang, const ir::Op& op);
void emit_load(Gang& gang, const ir::Op& op);
void emit_store(Gang& gang, const ir::Op& op);
void emit_atomic(Gang& gang, const ir::Op& op);
void emit_plane_op(Gang& gang, const ir::Op& op);

} // namespace cuberef::jit
