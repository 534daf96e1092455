#pragma once

#include "text/launch.hpp"

#include <cuberef/buffer.hpp>

namespace cuberef::io {

/// New memory holding a launch value. Random contents depend on the value, the type and `name` alone.
RawBuffer make_buffer(const text::LaunchValue& value, Scalar element, std::string_view name);

} // namespace cuberef::io
