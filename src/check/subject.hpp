#pragma once

#include "engine/executable.hpp"
#include "ir/kernel.hpp"

#include <cuberef/buffer.hpp>
#include <cuberef/options.hpp>

namespace cuberef::check {

/// The launch that is being checked.
struct Subject {
    /// As written.
    const ir::Kernel& kernel;
    Dim3 cubes;
    Dim3 dim;
    std::span<const Argument> arguments;
    /// One for each of the kernel's parameters.
    const engine::Binding* bindings;
    /// With the threads and the plane width filled in.
    const DeviceOptions& options;
    /// `sync_cube` orders only shared memory, and `sync_storage` only buffers.
    bool separate_barriers;

    u32 units() const { return static_cast<u32>(dim.volume()); }
    u32 plane() const { return options.plane; }
    u64 bytes_of(u32 memory) const {
        return kernel.memories[memory].is_parameter() ? bindings[memory].bytes
                                                      : kernel.memories[memory].bytes();
    }
    bool orders(ir::Opcode barrier, bool shared) const {
        return !separate_barriers || shared == (barrier == ir::Opcode::SyncCube);
    }
};

} // namespace cuberef::check
