#pragma once

#include <cuberef/buffer.hpp>

namespace cuberef::io {

/// The `count` elements of `shape` in row-major order, from memory in which they lie `strides` apart.
inline RawBuffer gather(const RawBuffer& source, u64 count, std::span<const u64> shape,
                        std::span<const u64> strides) {
    const std::size_t bytes = size_of(source.element());
    RawBuffer rows(source.element(), count);
    rows.mark_written();
    std::vector<u64> position(shape.size());
    u64 from = 0;
    for (u64 to = 0; to < count; ++to) {
        std::memcpy(&rows.bytes()[to * bytes], &source.bytes()[from * bytes], bytes);
        for (std::size_t axis = shape.size(); axis-- > 0;) {
            from += strides[axis];
            if (++position[axis] < shape[axis]) break;
            position[axis] = 0;
            from -= strides[axis] * shape[axis];
        }
    }
    return rows;
}

} // namespace cuberef::io
