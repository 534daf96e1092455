#include "io/tensors.hpp"

#include "io/gather.hpp"
#include "io/npy.hpp"
#include "io/values.hpp"
#include "ir/tensor.hpp"

#include <cuberef/layout/host_tensor.hpp>

#include <fmt/format.h>

namespace cuberef::io {

RawBuffer make_tensor(const text::LaunchValue& value, Scalar element, std::string_view name) {
    std::vector<u64> shape{value.count};
    const RawBuffer memory = value.kind == text::LaunchValue::Kind::File
                                 ? read_npy(value.path, element, &shape)
                                 : make_buffer(value, element, name);
    if (value.shape) shape = *value.shape;
    if (shape.size() > most_axes)
        throw InputError(fmt::format("error: a tensor has at most {} axes, not {}", most_axes, shape.size()));
    const HostTensor tensor(memory, shape, value.strides);
    if (value.strides.empty() && tensor.size() != memory.size())
        throw InputError(fmt::format(
            "error: a tensor of shape [{}] has {} elements, not {}; to leave some out, give its strides",
            fmt::join(shape, ", "), tensor.size(), memory.size()));
    if (!value.map) return memory.with_metadata(Argument(tensor).metadata());
    const HostTensorMap map(tensor, *value.map);
    return memory.with_metadata(Argument(map).metadata());
}

std::vector<u64> shape_of(const RawBuffer& buffer) {
    return buffer.metadata().empty() ? std::vector<u64>{buffer.size()} : ir::axis_words(buffer.metadata(), 0);
}

RawBuffer packed(const RawBuffer& buffer) {
    const std::span<const u64> metadata = buffer.metadata();
    if (metadata.empty()) return buffer;
    const u64 count = metadata[dsl::length_word];
    if (count == buffer.size() && metadata[dsl::kind_word] == static_cast<u64>(LinearKind::Plain))
        return buffer;
    return gather(buffer, count, shape_of(buffer), ir::axis_words(metadata, 1));
}

} // namespace cuberef::io
