#pragma once

#include <cuberef/cuberef.h>
#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

// What the opaque handles are. Each C struct in one points into the C++ object beside it.
// NOLINTBEGIN(readability-identifier-naming): the C API names them

struct cuberef_kernel {
    explicit cuberef_kernel(cuberef::Program parsed);

    const cuberef::Program program;
    std::vector<std::string> types;
    std::vector<cuberef_parameter> parameters;
};

struct cuberef_device {
    explicit cuberef_device(cuberef::DeviceOptions options);

    const cuberef::Device device;
    cuberef_limits limits;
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
