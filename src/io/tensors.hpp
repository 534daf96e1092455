#pragma once

#include "text/launch.hpp"

#include <cuberef/buffer.hpp>

namespace cuberef::io {

/// Like `make_buffer`, with metadata. Throws `InputError` if the shape does not suit the contents.
RawBuffer make_tensor(const text::LaunchValue& value, Scalar element, std::string_view name);

/// A buffer without metadata has one axis.
std::vector<u64> shape_of(const RawBuffer& buffer);
/// The elements that its shape and strides reach, in row-major order.
RawBuffer packed(const RawBuffer& buffer);

} // namespace cuberef::io
