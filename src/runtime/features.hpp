#pragma once

#include "ir/kernel.hpp"

namespace cuberef::runtime {

/// A set of element types.
class Scalars {
public:
    constexpr Scalars(std::initializer_list<Scalar> members = {}) {
        for (const Scalar member : members)
            bits_ |= u32{1} << static_cast<unsigned>(member);
    }
    constexpr bool holds(Scalar type) const { return (bits_ >> static_cast<unsigned>(type) & 1) != 0; }

private:
    u32 bits_ = 0;
};

/// Products that a device's matrix units compute.
struct MatrixUnit {
    /// For manual mma, the types decide it.
    ir::MatrixShape shape;
    /// A and B may be any two of these.
    Scalars factors;
    Scalars accumulators;
};

/// What an emulated device can do. The default is everything.
struct Features {
    Scalars missing_types{};
    Scalars missing_atomics{};
    bool float_atomic_min_max = true;
    /// Indexed by `ir::ComplexClass`.
    std::array<bool, 3> complex{true, true, true};
    /// Any shape, scope and types, and tensor addressing. Otherwise, only what follows.
    bool any_matrix = true;
    std::vector<MatrixUnit> cmma{};
    /// With any of these come `load_matrix` and `store_matrix`.
    std::vector<MatrixUnit> mma{};
    bool scaled_mma = true;
    /// Barrier objects, asynchronous copies and tensor maps.
    bool asynchrony = true;
    /// Wide im2col, and swizzle atoms over 16 bytes.
    bool newer_tensor_maps = true;
};

Features cuda_features();
Features h100_features();
Features hip_features();
Features metal_features();
Features webgpu_features();

/// Throws `LaunchError` with everything that the kernel needs and the profile called `name` lacks.
void check_features(const Features& features, std::string_view name, const ir::Kernel& kernel);

} // namespace cuberef::runtime
