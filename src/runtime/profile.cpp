#include "runtime/profile.hpp"

#include "ir/diagnostic.hpp"
#include "ir/shared_memory.hpp"

#include <fmt/core.h>

namespace cuberef::runtime {
namespace {

constexpr u32 any = ~u32{0};
constexpr u32 signed_limit = any >> 1;
constexpr u64 kib = 1024;
constexpr u64 local_bytes = 512 * kib;
constexpr passes::MatrixRule fma_chain = passes::MatrixRule::FmaChain;

constexpr auto profiles = std::to_array<Profile>({
    {"default", 32, 1024, {1024, 1024, 1024}, {any, any, any}, 227 * kib, any, [] { return Features{}; }},
    {"cuda", 32, 1024, {1024, 1024, 64}, {signed_limit, 65535, 65535}, 48 * kib, 8, cuda_features},
    {"h100",
     32,
     1024,
     {1024, 1024, 64},
     {signed_limit, 65535, 65535},
     227 * kib,
     8,
     h100_features,
     passes::MatrixRule::H100},
    {"hip", 64, 1024, {1024, 1024, 1024}, {signed_limit, 65535, 65535}, 64 * kib, 1, hip_features},
    {"metal", 32, 1024, {1024, 1024, 1024}, {any, any, any}, 32 * kib, 1, metal_features, fma_chain, true, 4},
    {"webgpu",
     32,
     256,
     {256, 256, 64},
     {65535, 65535, 65535},
     16 * kib,
     1,
     webgpu_features,
     fma_chain,
     true,
     4},
});

u64 local_array_bytes(const ir::Kernel& kernel) {
    u64 bytes = 0;
    for (const ir::Memory& memory : kernel.memories)
        if (memory.space == ir::Space::Local) bytes += memory.bytes();
    return bytes;
}

u64 fragment_bytes(const ir::Kernel& kernel) {
    u64 bytes = 0;
    for (const ir::Fragment& fragment : kernel.fragments)
        bytes += u64{fragment.rows()} * fragment.columns() * size_of(fragment.element);
    return bytes;
}

} // namespace

std::span<const Profile> all_profiles() {
    return profiles;
}

const Profile& find_profile(std::string_view name) {
    std::string names;
    for (const Profile& profile : profiles) {
        if (profile.name == name) return profile;
        names += (names.empty() ? "" : ", ") + std::string(profile.name);
    }
    throw InputError(fmt::format("error: there is no profile \"{}\"; choose from {}", name, names));
}

void check_limits(const Profile& profile, const ir::Kernel& kernel, Dim3 cubes, Dim3 dim) {
    const auto check = [&](__uint128_t asked, u64 limit, std::string_view what, std::string_view axis = "") {
        if (asked > limit)
            throw LaunchError(
                fmt::format("error: kernel \"{}\": {} {}{} is over the {} profile's limit of {}", kernel.name,
                            asked, what, axis, profile.name, limit));
    };
    const auto volume = [](Dim3 extents) { return __uint128_t{extents.x} * extents.y * extents.z; };
    if (volume(dim) == 0)
        throw InputError(fmt::format("error: kernel \"{}\": a cube of {} x {} x {} has no units", kernel.name,
                                     dim.x, dim.y, dim.z));
    check(volume(dim), profile.units_per_cube, "units per cube");
    for (unsigned axis = 0; axis < 3; ++axis) {
        const std::string_view letter = std::string_view("xyz").substr(axis, 1);
        check(dim[axis], profile.cube_dim[axis], "units along ", letter);
        check(cubes[axis], profile.cube_count[axis], "cubes along ", letter);
        if (kernel.cluster[axis] > 1 && cubes[axis] % kernel.cluster[axis] != 0)
            throw LaunchError(
                fmt::format("error: kernel \"{}\": {} cubes along {} do not make whole clusters of {}",
                            kernel.name, cubes[axis], letter, kernel.cluster[axis]));
    }
    check(volume(kernel.cluster), profile.cubes_per_cluster, "cubes per cluster");
    check(volume(cubes), u64{1} << 62, "cubes");
    if (ir::total_shared_bytes(kernel) > profile.shared_bytes)
        check(ir::peak_shared_bytes(kernel), profile.shared_bytes, "bytes of shared memory");
    check(local_array_bytes(kernel), local_bytes, "bytes of local arrays per unit");
    check(fragment_bytes(kernel), local_bytes, "bytes of matrices per plane");
}

} // namespace cuberef::runtime
