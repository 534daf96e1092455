#pragma once

#include "generate/scope.hpp"

#include <cuberef/buffer.hpp>

namespace cuberef::generate {

/// A kernel with all that a launch of it needs.
struct Sample {
    ir::Kernel kernel;
    Geometry geometry;
    /// One for each parameter; a scalar's holds one element. Copies of a sample share them, so never change
    /// or launch on these.
    std::vector<RawBuffer> inputs;

    /// The inputs, with new memory for those that the kernel may write.
    std::vector<RawBuffer> fresh_inputs() const;
    /// What `Device::launch` takes for those, which must outlive the result.
    std::vector<Argument> arguments(const std::vector<RawBuffer>& fresh) const;
};

/// A whole `.cube` file. It does not hold the plane width.
std::string to_text(const Sample& sample);

/// Calls `visit` with the number of each memory that the op names, and gives the op what that returns.
void map_memories(ir::Op& op, const std::function<u32(u32)>& visit);

/// Drops the memories and fragments that nothing names, puts the parameters first, and names everything after
/// its role. Before this, `inputs` has an entry for each memory of any kind, or for a prefix of them.
void tidy_memories(Sample& sample);

} // namespace cuberef::generate
