#pragma once

#include "passes/failure_log.hpp"

namespace cuberef::passes {

/// How many memories a kernel has before passes add theirs, which follow those of the same kind.
struct OwnMemories {
    explicit OwnMemories(const ir::Kernel& kernel);

    std::size_t parameters;
    std::size_t arrays;
};

/// For `Bounds::Strict`: logs each access outside one of the kernel's own buffers or arrays as a failure.
void log_strays(ir::Kernel& kernel, const OwnMemories& own, FailureLogLayout* layout);

} // namespace cuberef::passes
