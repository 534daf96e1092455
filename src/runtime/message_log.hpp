#pragma once

#include "engine/executable.hpp"
#include "passes/log_messages.hpp"

#include <cuberef/device.hpp>

namespace cuberef::runtime {

/// One launch's log of messages.
class MessageLog {
public:
    explicit MessageLog(const passes::MessageLogLayout& layout);

    engine::Binding binding();
    void add_to(LaunchReport& report) const;

private:
    const passes::MessageLogLayout& layout_;
    std::vector<u64> words_;
};

} // namespace cuberef::runtime
