#pragma once

#include "text/tokens.hpp"

namespace cuberef::text {

/// Takes a string with the escapes that `print` knows.
std::string expect_format(Tokens& tokens);
/// The string that gives `format`.
std::string quote_format(std::string_view format);

} // namespace cuberef::text
