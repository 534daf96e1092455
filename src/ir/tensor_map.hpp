#pragma once

#include <cuberef/layout/host_tensor_map.hpp>

/// The description that follows a tensor map's metadata. Each word holds a u32 or an i32.
namespace cuberef::ir {

namespace map_word {
inline constexpr u32 format = 0;
inline constexpr u32 swizzle = 1;
/// A copy is `rows` runs of `row_bytes`, which lie `row_pitch` apart in shared memory.
inline constexpr u32 rows = 2, row_bytes = 3, row_pitch = 4;
/// How far one step along the last axis goes.
inline constexpr u32 item_bytes = 5;
/// An address in line n of 128 bytes is xored with (n & mask) << shift, and with (n & flip) * 8.
inline constexpr u32 swizzle_mask = 6, swizzle_shift = 7, swizzle_flip = 8;
inline constexpr u32 fill = 9;
inline constexpr u32 first_axis = 10;
} // namespace map_word

/// From row to row, a position adds its step, and on reaching `upper` goes back to `lower` and carries.
namespace map_axis_word {
/// 1 if those two are counted from the copy's coordinate.
inline constexpr u32 is_relative = 0;
inline constexpr u32 lower = 1, upper = 2, step = 3;
/// Which of an im2col copy's offsets is added to the position, or -1.
inline constexpr u32 offset = 4;
inline constexpr u32 count = 5;
} // namespace map_axis_word

/// Where the tensor's own metadata ends.
constexpr u32 description_start(u32 rank) {
    return dsl::first_axis_word + 2 * (rank + 1);
}

constexpr u32 description_words(u32 rank) {
    return map_word::first_axis + rank * map_axis_word::count;
}

/// The width of each corner and offset of an im2col map, which share 16 bits.
constexpr u32 im2col_bits(u32 rank) {
    return 16 / (rank - 2);
}

} // namespace cuberef::ir
