#pragma once

#include "ir/builder.hpp"

#include <span>

/// Barrier objects and asynchronous copies. Memories among the operands are constant numbers, and an index
/// into a source or destination counts in the op's type. Where there is a barrier, `target` is its array and
/// the first operand its u32 index.
///
///     op                     operands
///     BarrierInit            barrier, arrivals
///     BarrierArrive          barrier; gives a u32 token
///     BarrierArriveTx        barrier, arrivals, bytes; gives a token
///     BarrierExpectTx        barrier, bytes
///     BarrierWait            barrier, token
///     BarrierWaitParity      barrier, parity
///     BarrierArriveAndWait   barrier
///     CommitCopyAsync        barrier
///     MemcpyAsync...         barrier, source, index, destination, index, count
///     CopyAsync              source, index, destination, index, constant count, how many the source has
///     TmaLoad                barrier, map, destination, index, an i32 for each axis
///     TmaLoadIm2col          the same, then a u16 offset for each axis but the first and last
///     TmaStore               map, source, index, an i32 for each axis
///     TmaWaitGroup...        constant count
namespace cuberef::ir {

inline constexpr u32 most_map_axes = 5;

constexpr bool is_async_op(Opcode code) {
    return info(code).signature == Signature::Async;
}
constexpr bool takes_barrier(Opcode code) {
    return code >= Opcode::BarrierInit && code <= Opcode::TmaLoadIm2col;
}
constexpr bool is_tma_copy(Opcode code) {
    return code >= Opcode::TmaLoad && code <= Opcode::TmaStore;
}
/// It copies consecutive elements.
constexpr bool is_bulk_copy(Opcode code) {
    return (code >= Opcode::MemcpyAsync && code <= Opcode::MemcpyAsyncTx) || code == Opcode::CopyAsync;
}

/// An element of an array.
struct Start {
    u32 memory;
    Value index;
};

struct BulkCopy {
    Start source, destination;
    Value count;
    /// The rest of `count` is filled with zeros.
    Value available;
};

struct TmaCopy {
    u32 map;
    /// In a shared array.
    Start tile;
    std::span<const Value> coordinates, offsets;
};

/// Each is only for its kind of op, and points into it.
BulkCopy bulk_copy_of(const Op& op);
TmaCopy tma_copy_of(const Op& op);

/// Declares an array of barriers in shared or local memory, and returns its number.
u32 add_barriers(Builder& builder, std::string name, Space space, u64 length);

/// As `result_types`, for an op that `is_async_op`.
Types async_result_types(const Kernel& kernel, const Op& op);

} // namespace cuberef::ir
