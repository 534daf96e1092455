#pragma once

#include <cuberef/diff.hpp>

namespace cuberef::differ {

/// A buffer of a report, and the number of its parameter.
struct Output {
    std::size_t parameter;
    BufferDiff* buffer;
};

/// Marks as allowed the wrong elements that one of `freedoms` explains. Each must earn that: the kernel is
/// run with the freedom taken in many ways, and the element must move about as far there as on the backend.
/// `reference` has the timeout of each such run.
void grant_allowances(const Job& job, std::span<const Output> outputs, std::span<const Freedom> freedoms,
                      const Tolerance& tolerance, const DeviceOptions& reference);

} // namespace cuberef::differ
