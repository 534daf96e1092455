#pragma once

#include "text/launch.hpp"

#include <cuberef/backend.hpp>

namespace cuberef::differ {

/// The buffer's bytes, to read. Unlike `bytes()`, this does not tell the checker that the host may write.
std::span<const std::byte> contents_of(const RawBuffer& buffer);

/// The first parameter that has the same memory as number `i`, which may be `i` itself.
std::size_t first_alias(const Job& job, std::size_t i);

/// A job as `.cube` text, with the names that the printer has given its parameters.
class JobText {
public:
    explicit JobText(const Job& job);

    const std::string& name(std::size_t parameter) const { return printed_.parameters()[parameter].name; }
    /// `spell` gives the contents of a parameter, as a launch block has them.
    std::string with_values(const std::function<std::string(std::size_t)>& spell) const;
    /// A number, a list, `zeros(n)` or `uninit(n)`.
    std::string listed(std::size_t parameter) const;

private:
    const Job& job_;
    std::string kernel_;
    Kernel printed_;
};

/// A tensor's, counted in scalars.
std::vector<u64> strides_of(const RawBuffer& tensor);

} // namespace cuberef::differ
