#pragma once

#include "interp/program.hpp"

// Further targets would lengthen the build for little. Scalable vectors need not fit a group.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

/// The instructions that are compiled for each Highway target. These functions pick the best target for
/// this CPU, and all targets give the same bits.
namespace cuberef::interp {

/// Null if the op has no kernel on this target. Comparisons and selects always have one, and bools
/// appear nowhere else. `type` is the last operand's.
Handler lane_arithmetic(ir::Arithmetic op, Scalar type);
/// The same where the second operand is a scalar register, for the ops that gain by it.
Handler lane_arithmetic_by_scalar(ir::Arithmetic op, Scalar type);
/// Null in the same way.
Handler lane_cast(Scalar from, Scalar to);

/// Ways to fill lanes of one size.
struct LaneMoves {
    /// One group, from a scalar.
    Handler splat;
    /// From a scalar base and `pattern`.
    Handler expand;
    /// Inactive lanes may change.
    Handler copy;
    /// Inactive lanes are kept.
    Handler blend;
    Handler shuffle;
};
LaneMoves lane_moves(unsigned lane_bytes);

/// A load or store whose index is affine, or else lanes of `index_bytes`. Completes `access`.
Handler lane_access(Access& access, unsigned index_bytes);

} // namespace cuberef::interp
