#pragma once

#include <cuberef/cuberef.h>
#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

// What the opaque handles are. Each C struct in one points into the C++ object beside it.
// NOLINTBEGIN(readability-identifier-naming): the C API names them

struct cuberef_kernel {
    explicit cuberef_kernel(cuberef::Program parsed);

    const cuberef::Program program;
    const uint64_t shared_bytes;
    std::vector<std::string> types;
    std::vector<cuberef_parameter> parameters;
};

struct cuberef_device {
    explicit cuberef_device(cuberef::DeviceOptions options);

    const cuberef::Device device;
    cuberef_limits limits;
};

struct cuberef_history {
    /// Nothing if that part is not all inside the memory.
    std::optional<std::size_t> offset_of(const void* part, std::size_t bytes) const;

    const std::uintptr_t start;
    const cuberef::WriteHistory written;
};

struct cuberef_report {
    explicit cuberef_report(cuberef::LaunchReport finished);

    const cuberef::LaunchReport report;
    std::vector<const char*> messages, trace;
    std::vector<std::vector<cuberef_place>> places;
    std::vector<cuberef_finding> findings;
    cuberef_writer last_writer{};
};

// NOLINTEND(readability-identifier-naming)
