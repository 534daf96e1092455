#pragma once

#include "runtime/on_device.hpp"

#include <cuberef/queue.hpp>

namespace cuberef::test {

inline Kernel triple() {
    return parse("kernel triple(x: mut [u32]) { x[ABSOLUTE_POS] *= 3; }");
}

/// Whether a launch of many cubes gives the right result.
inline bool works(const Device& device, const Kernel& kernel = triple()) {
    std::vector<u32> x(4096, 5);
    device.launch(kernel, 128, 32, x);
    return std::ranges::count(x, 15) == std::ssize(x);
}

/// Expects `holds` to return true in a process that has done nothing else, and to print nothing.
inline void expect_in_new_process(const std::function<bool()>& holds) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(
        {
            std::fflush(stdout);
            dup2(STDERR_FILENO, STDOUT_FILENO);
            std::exit(holds() ? 0 : 1);
        },
        testing::ExitedWithCode(0), "^$");
}

} // namespace cuberef::test
