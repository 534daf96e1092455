#pragma once

#include "ir/builder.hpp"

#include <span>

namespace cuberef::ir {

/// Indexed by `LineUse`.
inline constexpr auto line_use_names = std::to_array<std::string_view>({"unchecked", "linear", "rows"});

/// Adds the buffer that makes the last parameter a tensor.
void add_metadata(Builder& builder);

/// Whether the next memory is this one's metadata.
bool is_tensor(const Kernel& kernel, std::size_t memory);

inline bool is_metadata(const Kernel& kernel, std::size_t memory) {
    return memory > 0 && is_tensor(kernel, memory - 1);
}

/// From a tensor's metadata: its extents if `which` is 0, and its strides if it is 1.
std::vector<u64> axis_words(std::span<const u64> metadata, unsigned which);

} // namespace cuberef::ir
