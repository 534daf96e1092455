// The CPU's own prefetcher follows a few streams, and stops at each page. A cube that walks a tile has
// dozens.
#include "jit/access.hpp"

namespace cuberef::jit {
namespace {

constexpr i64 cache_line = 64;
/// A smaller buffer stays in a core's own caches.
constexpr u64 smallest_prefetched = u64{1} << 20;

/// The bytes to the same access in a cube that is far enough ahead. 0 if that cube reads the same.
i64 lead(const Access& at) {
    const i64 least = at.gang.cube.specialisation().exceeds_caches ? 2048 : 512;
    const std::optional<i64> slope = at.gang.cube.schedule.slopes[at.index()];
    if (!slope) return least;
    const i64 bytes =
        static_cast<i32>(*slope) * i64{at.op.index_bytes != 0 ? at.op.index_bytes : at.op.type.bytes()};
    return bytes == 0 ? 0 : bytes * ((least + std::abs(bytes) - 1) / std::abs(bytes));
}

} // namespace

void prefetch_later(const Access& at, const Window& window, llvm::Value* address) {
    Cube& cube = at.gang.cube;
    const ir::Memory& memory = cube.kernel().memories[at.op.target];
    const bool is_large =
        memory.length > 0 ? memory.bytes() >= smallest_prefetched : cube.specialisation().exceeds_caches;
    const bool stores = is_store(at.op.code);
    if (memory.space != ir::Space::Global || !is_large || (stores && cube.streams(at.op.target))) return;
    const i64 distance = lead(at);
    const u64 start = static_cast<u64>(window.start.bias) * at.op.type.bytes();
    for (u64 offset = 0; distance != 0 && offset < u64{window.span} * at.op.type.bytes();
         offset += cache_line) {
        // Neighbouring accesses, as in a stencil, need the line only once.
        if (!cube.prefetched
                 .insert({at.op.target, window.start.value, (start + offset + cache_line / 2) / cache_line})
                 .second)
            continue;
        Code& code = at.code;
        llvm::Value* ahead = code.CreatePtrAdd(address, code.getInt64(distance + offset));
        code.CreateIntrinsic(
            code.getVoidTy(), llvm::Intrinsic::prefetch,
            {ahead, /*read*/ code.getInt32(0), /*keep*/ code.getInt32(3), /*data*/ code.getInt32(1)});
    }
}

} // namespace cuberef::jit
