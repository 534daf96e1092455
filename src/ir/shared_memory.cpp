#include "ir/shared_memory.hpp"

#include "ir/asynchrony.hpp"
#include "ir/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::ir {
namespace {

u64 padded_bytes(const Memory& array) {
    const u64 alignment = std::max(array.alignment, 1U);
    return array.space == Space::Shared ? (array.bytes() + alignment - 1) / alignment * alignment : 0;
}

} // namespace

std::vector<u32> memories_of(const Op& op) {
    if (op.code == Opcode::CmmaLoad || op.code == Opcode::CmmaStore) return {op.operands[0].id()};
    std::vector<u32> named;
    if (is_bulk_copy(op.code)) named = {bulk_copy_of(op).source.memory, bulk_copy_of(op).destination.memory};
    if (is_tma_copy(op.code)) named = {tma_copy_of(op).map, tma_copy_of(op).tile.memory};
    const bool moves_tiles = is_matrix_op(op.code) && !is_cmma(op.code) && !is_mma(op.code);
    if (is_access(op.code) || moves_tiles || takes_barrier(op.code) || op.code == Opcode::Length ||
        op.code == Opcode::StoreLane || op.code == Opcode::Free)
        named.push_back(op.target);
    return named;
}

u64 total_shared_bytes(const Kernel& kernel) {
    u64 bytes = 0;
    for (const Memory& memory : kernel.memories)
        bytes += padded_bytes(memory);
    return bytes;
}

u64 peak_shared_bytes(const Kernel& kernel) {
    enum class Life : u8 { Unused, Live, Freed };
    std::vector<Life> lives(kernel.memories.size());
    u64 live = 0;
    u64 peak = 0;
    walk(kernel.body, [&](const Op& op) {
        if (op.code == Opcode::Length) return;
        for (const u32 memory : memories_of(op)) {
            const Memory& array = kernel.memories[memory];
            if (lives[memory] == Life::Freed)
                reject(kernel, op.location, fmt::format("`{}` is used after `free`", array.name));
            if (lives[memory] == Life::Unused) live += padded_bytes(array);
            peak = std::max(peak, live);
            lives[memory] = op.code == Opcode::Free ? Life::Freed : Life::Live;
            if (op.code == Opcode::Free) live -= padded_bytes(array);
        }
    });
    for (std::size_t i = 0; i < lives.size(); ++i)
        if (lives[i] == Life::Unused) peak += padded_bytes(kernel.memories[i]);
    return peak;
}

} // namespace cuberef::ir
