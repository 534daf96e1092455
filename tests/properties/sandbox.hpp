#pragma once

#include "geometry.hpp"

#include <cuberef/device.hpp>

namespace cuberef::test {

/// Says what is wrong with the buffers after a launch, given in the order of the parameters; nothing if all
/// is well.
using Judge = std::function<std::string(std::span<const std::span<const std::byte>>)>;

/// Launches on copies of `inputs` twice: with an inaccessible page hard against the end of each buffer, and
/// then against its start. Returns the first complaint, if any. `inputs` leaves out the ballast.
///
/// It runs in a child process, so that a crash or a hang is a failure like any other, and can be shrunk.
/// Threads do not survive a fork, so any other launch in this program must be on one thread.
std::string launch_in_sandbox(const Kernel& kernel, const std::vector<RawBuffer>& inputs,
                              const Geometry& geometry, Variant variant, DeviceOptions options,
                              const Judge& judge);

/// The bits of one scalar of a buffer, whose scalars have `width` bytes.
u64 bits_at(std::span<const std::byte> buffer, std::size_t width, std::size_t index);

} // namespace cuberef::test
