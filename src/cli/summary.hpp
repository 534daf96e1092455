#pragma once

#include <cuberef/buffer.hpp>

#include <vector>

namespace cuberef::cli {

/// What `run` says about a buffer. Values are spelled as in a launch block.
struct Summary {
    std::string name;
    Scalar element = Scalar::U8;
    std::size_t count = 0;
    std::vector<std::string> first{};
    /// NaNs left out. Empty for bool and complex numbers, and where there is nothing else.
    std::string min{}, max{};
    /// A complex number's parts count apart.
    std::size_t nans = 0;
    /// Of all the bytes, to tell at a glance whether two runs agree.
    u64 checksum = 0;
};

Summary summarise(std::string name, const RawBuffer& buffer);

} // namespace cuberef::cli
