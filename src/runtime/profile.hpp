#pragma once

#include "passes/pipeline.hpp"
#include "runtime/features.hpp"

namespace cuberef::runtime {

/// The geometry, limits and features of an emulated device.
struct Profile {
    std::string_view name;
    u32 plane;
    u32 units_per_cube;
    Dim3 cube_dim;
    Dim3 cube_count;
    u64 shared_bytes;
    u32 cubes_per_cluster;
    Features (*features)();
    passes::MatrixRule matrix_rule = passes::MatrixRule::FmaChain;
    /// `sync_cube` orders only shared memory, and `sync_storage` only buffers.
    bool separate_barriers = false;
    u32 widest_line = max_line_lanes;
};

std::span<const Profile> all_profiles();

/// Throws `InputError`, with the names that there are.
const Profile& find_profile(std::string_view name);

/// Throws `LaunchError`, with both figures, if the launch would pass a limit, and `InputError` for a cube
/// without units.
void check_limits(const Profile& profile, const ir::Kernel& kernel, Dim3 cubes, Dim3 dim);

} // namespace cuberef::runtime
