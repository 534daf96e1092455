#include "ir/tensor.hpp"

#include <cuberef/kernel.hpp>
#include <cuberef/layout/host_tensor.hpp>

namespace cuberef::ir {
namespace {

std::string metadata_name(const Memory& tensor) {
    return tensor.name + std::string(metadata_suffix);
}

} // namespace

void add_metadata(Builder& builder) {
    builder.add_memory({.name = metadata_name(builder.kernel().memories.back()), .element = Scalar::U64});
}

bool is_tensor(const Kernel& kernel, std::size_t memory) {
    return memory + 1 < kernel.memories.size() && kernel.memories[memory + 1].is_parameter() &&
           kernel.memories[memory + 1].name == metadata_name(kernel.memories[memory]);
}

std::vector<u64> axis_words(std::span<const u64> metadata, unsigned which) {
    std::vector<u64> words;
    words.reserve(metadata[dsl::rank_word]);
    for (u64 axis = 0; axis < metadata[dsl::rank_word]; ++axis)
        words.push_back(metadata[dsl::first_axis_word + 2 * axis + which]);
    return words;
}

} // namespace cuberef::ir
