#pragma once

#include "engine/executable.hpp"
#include "passes/pipeline.hpp"

/// The vectorising interpreter.
///
/// A kernel becomes a register program (program.hpp) whose instructions each run over all the active
/// units of a cube, so dispatch is paid once for hundreds of lanes.
///
/// - Uniform and affine values are one scalar, and become lanes only where lanes are needed. A value
///   that repeats every 16 units is computed for 16. What no cube changes is computed once for each `run`
///   (emitter.hpp).
/// - Each region has a mask with an active range. Arithmetic covers the range and may leave garbage in
///   inactive lanes; only stores, atomics, plane ops and the results of control ops heed single bits.
/// - Accesses move 16 units at a time when their indices are contiguous or equal, whether that is known
///   beforehand or seen at run time (lane_memory.cpp). That costs one comparison, so every access is
///   range-checked, guarded or not.
/// - Small cubes that share nothing run side by side, as one larger cube (batching.hpp).
/// - Registers are reused as soon as their values die, to stay in the L1 cache (assembler.hpp).
namespace cuberef::interp {

/// Chooses the lane kernels for this CPU. The result keeps no reference to `lowered`.
std::unique_ptr<engine::Executable> compile(const passes::Lowered& lowered);

} // namespace cuberef::interp
