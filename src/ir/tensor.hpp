#pragma once

#include "ir/builder.hpp"

namespace cuberef::ir {

/// Adds the buffer that makes the last parameter a tensor.
void add_metadata(Builder& builder);

/// Whether the next memory is this one's metadata.
bool is_tensor(const Kernel& kernel, std::size_t memory);

inline bool is_metadata(const Kernel& kernel, std::size_t memory) {
    return memory > 0 && is_tensor(kernel, memory - 1);
}

} // namespace cuberef::ir
