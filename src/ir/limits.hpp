#pragma once

#include <cstddef>
#include <cstdint>

/// Limits on a kernel itself, on any device. docs/limits.md lists them for users.
namespace cuberef::ir::limits {

/// Blocks within blocks, and brackets within brackets, as written.
inline constexpr unsigned nesting = 256;
/// The same once each early exit has put the rest of its block under a condition.
inline constexpr unsigned lowered_nesting = 2048;
/// Ops after unrolling and lowering.
inline constexpr std::size_t ops = std::size_t{1} << 20;
/// One shared, local or constant array.
inline constexpr std::uint64_t array_bytes = std::uint64_t{1} << 30;
/// Of a shared array, in bytes.
inline constexpr unsigned alignment = 1U << 16;
inline constexpr unsigned parameters = 256;
inline constexpr unsigned units_per_cube = 1024;
inline constexpr unsigned cubes_per_cluster = 1024;
/// Each of a fragment's m, n and k.
inline constexpr unsigned matrix_extent = 256;

} // namespace cuberef::ir::limits
