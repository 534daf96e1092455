#pragma once

#include <cuberef/cuberef.h>
#include <cuberef/options.hpp>

#include <span>

namespace cuberef::capi {

/// Throws `InputError` for an unknown name, or a value of the wrong form.
DeviceOptions read_options(std::span<const cuberef_option> options);

const char* engine_name(Engine engine);
const char* bounds_name(Bounds bounds);

} // namespace cuberef::capi
