#pragma once

#include "runtime/kernel_state.hpp"

namespace cuberef::runtime {

/// Decides, for engine `auto`, how many cubes to interpret next and when to compile instead. It compiles
/// once the time spent interpreting, with what is still to come, passes the cost of compiling.
class Tiering {
public:
    Tiering(Variant& variant, const DeviceOptions& options)
        : variant_(variant), options_(options), history_(variant.history()) {}

    /// `remaining` counts the cubes still expected, in this launch and later ones.
    bool should_compile(double remaining) const;
    /// Few enough cubes that a wrong estimate is noticed in time.
    u64 next_wave(u64 remaining) const;
    void record(u64 cubes, Seconds elapsed);

private:
    Variant& variant_;
    const DeviceOptions& options_;
    Variant::History& history_;
};

} // namespace cuberef::runtime
