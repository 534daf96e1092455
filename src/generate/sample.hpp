#pragma once

#include "generate/scope.hpp"

#include <cuberef/backend.hpp>

namespace cuberef::generate {

/// A kernel with all that a launch of it needs.
struct Sample {
    ir::Kernel kernel;
    Geometry geometry;
    /// One for each parameter; a scalar's holds one element. Copies of a sample share them, so never change
    /// or launch on these.
    std::vector<RawBuffer> inputs;

    /// It shares the inputs too, so launch a copy of it.
    Job job() const { return {Kernel(kernel), geometry.cubes, geometry.dim, inputs}; }
};

/// A whole `.cube` file. It does not hold the plane width.
std::string to_text(const Sample& sample);

/// Calls `visit` with the number of each memory that the op names, and gives the op what that returns.
void map_memories(ir::Op& op, const std::function<u32(u32)>& visit);

/// Drops the memories and fragments that nothing names, puts the parameters first, and names everything after
/// its role. Before this, `inputs` has an entry for each memory of any kind, or for a prefix of them.
void tidy_memories(Sample& sample);

} // namespace cuberef::generate
