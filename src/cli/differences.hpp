#pragma once

#include "cli/json.hpp"

#include <cuberef/diff.hpp>

/// What `diff` and `compare` both report.
namespace cuberef::cli {

Json mismatch_json(const Mismatch& mismatch);
Json buffer_json(const BufferDiff& buffer);

} // namespace cuberef::cli
