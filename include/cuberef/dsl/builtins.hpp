#pragma once

#include <cuberef/dsl/value.hpp>

namespace cuberef {
namespace dsl {

template <class T = u32>
constexpr Value<T> builtin(ir::Builtin which) {
    require<AddressType<T>, Misuse::Address, T>();
    return Value<T>(Handle{.kind = Handle::Kind::Builtin, .type = type_of<T>, .id = static_cast<u64>(which)});
}

} // namespace dsl

inline constexpr Value<u32> UNIT_POS = dsl::builtin(ir::Builtin::UnitPos);
inline constexpr Value<u32> UNIT_POS_X = dsl::builtin(ir::Builtin::UnitPosX);
inline constexpr Value<u32> UNIT_POS_Y = dsl::builtin(ir::Builtin::UnitPosY);
inline constexpr Value<u32> UNIT_POS_Z = dsl::builtin(ir::Builtin::UnitPosZ);

inline constexpr Value<u32> CUBE_POS = dsl::builtin(ir::Builtin::CubePos);
inline constexpr Value<u32> CUBE_POS_X = dsl::builtin(ir::Builtin::CubePosX);
inline constexpr Value<u32> CUBE_POS_Y = dsl::builtin(ir::Builtin::CubePosY);
inline constexpr Value<u32> CUBE_POS_Z = dsl::builtin(ir::Builtin::CubePosZ);

inline constexpr Value<u32> CUBE_DIM = dsl::builtin(ir::Builtin::CubeDim);
inline constexpr Value<u32> CUBE_DIM_X = dsl::builtin(ir::Builtin::CubeDimX);
inline constexpr Value<u32> CUBE_DIM_Y = dsl::builtin(ir::Builtin::CubeDimY);
inline constexpr Value<u32> CUBE_DIM_Z = dsl::builtin(ir::Builtin::CubeDimZ);

inline constexpr Value<u32> CUBE_COUNT = dsl::builtin(ir::Builtin::CubeCount);
inline constexpr Value<u32> CUBE_COUNT_X = dsl::builtin(ir::Builtin::CubeCountX);
inline constexpr Value<u32> CUBE_COUNT_Y = dsl::builtin(ir::Builtin::CubeCountY);
inline constexpr Value<u32> CUBE_COUNT_Z = dsl::builtin(ir::Builtin::CubeCountZ);

inline constexpr Value<u32> ABSOLUTE_POS = dsl::builtin(ir::Builtin::AbsolutePos);
inline constexpr Value<u32> ABSOLUTE_POS_X = dsl::builtin(ir::Builtin::AbsolutePosX);
inline constexpr Value<u32> ABSOLUTE_POS_Y = dsl::builtin(ir::Builtin::AbsolutePosY);
inline constexpr Value<u32> ABSOLUTE_POS_Z = dsl::builtin(ir::Builtin::AbsolutePosZ);

inline constexpr Value<u32> CUBE_CLUSTER_DIM = dsl::builtin(ir::Builtin::CubeClusterDim);
inline constexpr Value<u32> CUBE_CLUSTER_DIM_X = dsl::builtin(ir::Builtin::CubeClusterDimX);
inline constexpr Value<u32> CUBE_CLUSTER_DIM_Y = dsl::builtin(ir::Builtin::CubeClusterDimY);
inline constexpr Value<u32> CUBE_CLUSTER_DIM_Z = dsl::builtin(ir::Builtin::CubeClusterDimZ);

inline constexpr Value<u32> CUBE_POS_CLUSTER = dsl::builtin(ir::Builtin::CubePosCluster);
inline constexpr Value<u32> CUBE_POS_CLUSTER_X = dsl::builtin(ir::Builtin::CubePosClusterX);
inline constexpr Value<u32> CUBE_POS_CLUSTER_Y = dsl::builtin(ir::Builtin::CubePosClusterY);
inline constexpr Value<u32> CUBE_POS_CLUSTER_Z = dsl::builtin(ir::Builtin::CubePosClusterZ);

/// Groups the kernel's cubes into clusters of this size. Cube counts must be multiples of it.
inline void cluster_dim(Dim3 cubes, dsl::Site site = dsl::Site::current()) {
    dsl::declare_cluster(cubes, site);
}

inline constexpr Value<u32> PLANE_DIM = dsl::builtin(ir::Builtin::PlaneDim);
inline constexpr Value<u32> PLANE_POS = dsl::builtin(ir::Builtin::PlanePos);
inline constexpr Value<u32> UNIT_POS_PLANE = dsl::builtin(ir::Builtin::UnitPosPlane);

// These three have the kernel's address type. With u64 addresses, write `absolute_pos<u64>` and so on.
template <class Address>
inline constexpr Value<Address> absolute_pos = dsl::builtin<Address>(ir::Builtin::AbsolutePos);
template <class Address>
inline constexpr Value<Address> cube_pos = dsl::builtin<Address>(ir::Builtin::CubePos);
template <class Address>
inline constexpr Value<Address> cube_count = dsl::builtin<Address>(ir::Builtin::CubeCount);

} // namespace cuberef
