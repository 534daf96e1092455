#pragma once

#include "ir/builder.hpp"

#include <cuberef/dsl/recording.hpp>

namespace cuberef::dsl {

/// A C++ number as a `type`, rounded once if that is a float. Throws `InputError` if it is out of range.
ir::Value literal_value(ir::Builder& builder, const Literal& literal, Scalar type);

} // namespace cuberef::dsl
