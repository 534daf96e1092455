#pragma once

#include <cuberef/type.hpp>

#include <fmt/core.h>

#include <cstdlib>
#include <span>

namespace cuberef::harness {

/// Each harness defines this, for one input.
void run(std::span<const u8> input);

[[noreturn]] inline void fail(std::string_view complaint, std::string_view reproducer) {
    fmt::print(stderr, "{}\n{}\n", complaint, reproducer);
    std::abort();
}

} // namespace cuberef::harness
