#pragma once

#include "engine/executable.hpp"
#include "ir/limits.hpp"

#include <cuberef/buffer.hpp>
#include <cuberef/kernel.hpp>

namespace cuberef::runtime {

/// A launch's arguments as the engines take them. They must outlive it.
class Bindings {
public:
    /// Throws `InputError` if they do not fit the parameters, and `LaunchError` for a buffer too large.
    Bindings(const Kernel& kernel, std::span<const Argument> arguments);

    const engine::Binding* data() const { return bindings_.data(); }
    /// Those of the kernel's own parameters.
    std::span<const engine::Binding> own() const { return {bindings_.data(), own_count_}; }
    /// Binds one of the three logs that passes may add after the kernel's own.
    void add(u32 parameter, engine::Binding binding) { bindings_.at(parameter) = binding; }
    /// Whether a `mut` buffer overlaps another buffer.
    bool aliased() const { return aliased_; }
    u64 largest_bytes() const { return largest_bytes_; }

private:
    std::array<engine::Binding, ir::limits::parameters + 3> bindings_;
    std::size_t own_count_ = 0;
    bool aliased_ = false;
    u64 largest_bytes_ = 0;
};

} // namespace cuberef::runtime
