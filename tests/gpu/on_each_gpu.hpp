#pragma once

#include <cuberef/diff.hpp>

#include <gmock/gmock.h>

namespace cuberef::test {

/// A fixture whose tests run on OpenCL and on CUDA, and are skipped where there is no such device.
class OnEachGpu : public testing::TestWithParam<Engine> {
protected:
    void SetUp() override {
        if (!is_available(GetParam())) GTEST_SKIP() << "there is no such device";
    }

    static Device device(DeviceOptions options = {}) {
        options.engine = GetParam();
        return Device(options);
    }

    static void expect_reference_bits(const Job& job, const DeviceOptions& options = {}) {
        const DiffReport report = diff(job, *device_backend(device(options)), {.strict = true});
        EXPECT_EQ(report.verdict, Verdict::Match) << report.text();
    }

    static void expect_reference_bits(const std::string& text, const DeviceOptions& options = {}) {
        expect_reference_bits(Job::from(Program::parse(text)), options);
    }
};

inline Kernel kernel_of(const std::string& text) {
    return Program::parse(text).kernel();
}

} // namespace cuberef::test

#define CUBEREF_ON_EACH_GPU(Suite)                                                                           \
    INSTANTIATE_TEST_SUITE_P(                                                                                \
        , Suite, testing::Values(cuberef::Engine::OpenCl, cuberef::Engine::Cuda),                            \
        [](const auto& run) { return run.param == cuberef::Engine::Cuda ? "cuda" : "opencl"; })
