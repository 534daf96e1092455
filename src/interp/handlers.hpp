#pragma once

#include "interp/program.hpp"

/// The instructions that are the same on every CPU. lanes.hpp has the others.
namespace cuberef::interp {

// Scalars, in scalar_handlers.cpp.

Next set_scalar(const Instruction& op, Machine& machine);
Next copy_scalar(const Instruction& op, Machine& machine);
/// A handler for an arithmetic op, which may call its `function`.
Handler scalar_arithmetic(ir::Arithmetic op, Scalar type);
Next call_library_once(const Instruction& op, Machine& machine);
/// Along the axis `immediate`.
Next cube_position(const Instruction& op, Machine& machine);
Next cube_count(const Instruction& op, Machine& machine);
Next make_view(const Instruction& op, Machine& machine);
Next view_length(const Instruction& op, Machine& machine);
/// Recovers a base from lanes that follow `pattern`, or are equal if that is null.
Next find_base(const Instruction& op, Machine& machine);
/// Lanes of any op but those on bools, through its scalar meaning.
Next call_for_each_unit(const Instruction& op, Machine& machine);
Next call_library(const Instruction& op, Machine& machine);

// Bools, in bit_handlers.cpp.

/// Any op from bools to a bool.
Handler bit_arithmetic(ir::Arithmetic op);
Next spread_bit(const Instruction& op, Machine& machine);
Next copy_bits(const Instruction& op, Machine& machine);
Next blend_bits(const Instruction& op, Machine& machine);
/// Compares `a` + UNIT_POS with `b`, both scalars, without making lanes.
Next compare_counter(const Instruction& op, Machine& machine);
Next plane_mask(const Instruction& op, Machine& machine);

// Control, in control_handlers.cpp. Those that make or change a mask jump if it is left empty.

Next jump(const Instruction& op, Machine& machine);
/// Jumps unless the scalar `a` equals `immediate`.
Next jump_unless(const Instruction& op, Machine& machine);
/// A loop's backward jump. If the launch has been stopped, it ends the run with `immediate`.
Next repeat(const Instruction& op, Machine& machine);
/// Marks `immediate` bytes of shared memory as unwritten.
Next reset_shared(const Instruction& op, Machine& machine);
/// Jumps back for the next cube, or ends the run.
Next next_cube(const Instruction& op, Machine& machine);
/// The first `immediate` units, or as many as there are.
Next activate_first(const Instruction& op, Machine& machine);
Next copy_mask(const Instruction& op, Machine& machine);
/// The active units whose bit in `a` equals `immediate`.
Next narrow_mask(const Instruction& op, Machine& machine);
/// Takes the active units out of the mask `result`.
Next deactivate(const Instruction& op, Machine& machine);
/// The active units of the first plane that has any, starting at unit `a`, which it moves past them.
Next next_plane(const Instruction& op, Machine& machine);
/// For a probe, whose operands are the `values` of its `access`.
Next call_observer(const Instruction& op, Machine& machine);

// Memory, in unit_memory.cpp and atomics.cpp.

/// A load or store at a scalar index. A load's values are scalars; a store's are lanes.
Handler uniform_access(const Access& access);
Access::UnitMove scattered_move(const Access& access);
/// The index is lanes. With `exclusive`, no other thread can reach the memory.
Handler atomic_access(const Access& access, bool exclusive);

} // namespace cuberef::interp
