#pragma once

#include "ir/kernel.hpp"

#include <cuberef/options.hpp>

#include <span>

namespace cuberef::passes {

/// How a kernel writes down its messages, for the runtime to put into words.
///
/// The log is one more parameter, of u64. Word 0 counts the messages and must start at zero. The first
/// `capacity` of them follow, each as the number of its site and then its operands.
struct MessageLogLayout {
    static constexpr u32 capacity = 1000;
    using Site = std::function<std::string(std::span<const u64> operands)>;

    u32 parameter = 0;
    u32 entry_words = 0;
    /// Without any, the kernel has no log.
    std::vector<Site> sites{};
};

/// Makes the kernel log its messages. Each draws its place from an atomic, so they come in the order of
/// atomics.
void log_messages(ir::Kernel& kernel, Bounds bounds, MessageLogLayout* layout);

} // namespace cuberef::passes
