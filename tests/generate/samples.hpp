#pragma once

#include "generate/generate.hpp"

#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

namespace cuberef::test {

inline generate::Sample seeded(u64 number, const generate::Scope& scope = {}) {
    return generate::generate(generate::Choices::from_seed(1, number), scope);
}

inline std::vector<std::vector<std::byte>> bytes_of(const std::vector<RawBuffer>& buffers) {
    std::vector<std::vector<std::byte>> all;
    all.reserve(buffers.size());
    for (const RawBuffer& buffer : buffers)
        all.emplace_back(buffer.bytes().begin(), buffer.bytes().end());
    return all;
}

/// The parameters after a launch.
inline std::vector<std::vector<std::byte>> results_of(const generate::Sample& sample,
                                                      DeviceOptions options = {.engine = Engine::Interp}) {
    options.plane = sample.geometry.plane;
    const Job job = sample.job().copy();
    job.launch_on(Device(options));
    return bytes_of(job.inputs);
}

} // namespace cuberef::test
