#pragma once

#include "cli/json.hpp"

#include <cuberef/finding.hpp>

#include <span>

/// Findings for other programs to read.
namespace cuberef::cli {

Json findings_json(std::span<const Finding> findings);
/// A SARIF 2.1.0 log.
Json findings_sarif(std::span<const Finding> findings);

} // namespace cuberef::cli
