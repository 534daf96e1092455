#pragma once

#include "gpu/library.hpp"

namespace cuberef::gpu {

/// Letters, digits and single underscores, starting with a letter.
std::string plain_name(std::string_view wanted);

/// The names in one function. No two are equal, and none means anything to either language or to the library.
class Names {
public:
    explicit Names(const Library& library) : library_(library) {}

    /// The nearest name that is free, or a temporary one for "".
    std::string unique(std::string_view wanted);

private:
    const Library& library_;
    /// Each name in use, with the last number appended to tell another from it.
    std::unordered_map<std::string, u32> taken_;
    u32 temporaries_ = 0;
};

} // namespace cuberef::gpu
