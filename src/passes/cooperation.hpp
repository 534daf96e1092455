#pragma once

#include "ir/kernel.hpp"

/// The ops at which units wait for each other.
namespace cuberef::passes {

inline bool is_barrier(const ir::Op& op) {
    return is_cube_barrier(op.code);
}

/// Whether it is a cube barrier, or has one inside it.
inline bool holds_barrier(const ir::Op& op) {
    return ir::contains(op, is_barrier);
}

inline bool needs_whole_plane(const ir::Op& op) {
    return is_plane_op(op.code) || op.code == ir::Opcode::SyncPlane;
}

} // namespace cuberef::passes
