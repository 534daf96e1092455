#pragma once

#include <cuberef/type.hpp>

#include <functional>
#include <optional>

namespace cuberef::passes {

/// Something about a launch that passes could make use of.
struct Question {
    enum class Kind : u8 {
        CubeCount, ///< Along axis `which`.
        Bytes,     ///< Of parameter `which`.
        Contents,  ///< Its `size` bytes from `offset` on.
    };
    Kind kind;
    u8 size = 0;
    u32 which = 0;
    u64 offset = 0;

    friend bool operator==(const Question&, const Question&) = default;
};

/// Whoever answers a question must run the code only where the answer is the same.
using AskLaunch = std::function<std::optional<u64>(const Question&)>;

} // namespace cuberef::passes
