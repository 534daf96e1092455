#pragma once

#include "cli/commands.hpp"

/// What the command prints, as text for a person or as one JSON object.
namespace cuberef::cli {

std::string run_text(const RunResult& result);
std::string run_json(const RunResult& result);
std::string text_json(const std::string& text);
std::string error_json(const std::string& message, int status);

} // namespace cuberef::cli
