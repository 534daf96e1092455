#pragma once

#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

#include <gtest/gtest.h>

/// GoogleTest assertions about what the checker finds. Each takes what `Device::launch` takes, or a
/// `Program`, after `DeviceOptions` if the defaults will not do. The launch runs, so its results can be
/// tested next.
///
///     EXPECT_NO_FINDINGS(scale, 4, 256, 2.5f, x, out);
///     EXPECT_FINDING(FindingKind::Race, DeviceOptions{.profile = "webgpu"}, Program::load("sum.cube"));
namespace cuberef::gtest {

template <class... Args>
std::vector<Finding> findings_of(DeviceOptions options, const Kernel& kernel, Dim3 cubes, Dim3 dim,
                                 Args&&... arguments) {
    options.check = true;
    return Device(std::move(options)).launch(kernel, cubes, dim, std::forward<Args>(arguments)...).findings;
}

template <class... Args>
std::vector<Finding> findings_of(const Kernel& kernel, Dim3 cubes, Dim3 dim, Args&&... arguments) {
    return findings_of(DeviceOptions{}, kernel, cubes, dim, std::forward<Args>(arguments)...);
}

inline std::vector<Finding> findings_of(DeviceOptions options, const Program& program) {
    const std::vector<RawBuffer> inputs = program.make_inputs();
    const std::optional<Dim3> cubes = program.cubes(inputs);
    const std::optional<Dim3> dim = program.dim();
    if (!cubes || !dim)
        throw InputError("error: kernel \"" + program.kernel().name() + "\" has no launch block");
    const std::vector<Argument> arguments = program.arguments(inputs);
    return findings_of(std::move(options), program.kernel(), *cubes, *dim,
                       std::span<const Argument>(arguments));
}

inline std::vector<Finding> findings_of(const Program& program) {
    return findings_of(DeviceOptions{}, program);
}

inline ::testing::AssertionResult with_findings(bool passed, const std::vector<Finding>& findings) {
    ::testing::AssertionResult result(passed);
    result << "the checker found" << (findings.empty() ? " nothing" : ":");
    for (const Finding& finding : findings)
        result << "\n" << finding.diagnostic;
    return result;
}

inline ::testing::AssertionResult are_none(const std::vector<Finding>& findings) {
    return with_findings(findings.empty(), findings);
}

inline ::testing::AssertionResult include(FindingKind kind, const std::vector<Finding>& findings) {
    return with_findings(std::ranges::count(findings, kind, &Finding::kind) > 0, findings);
}

} // namespace cuberef::gtest

#define EXPECT_NO_FINDINGS(...)                                                                              \
    EXPECT_TRUE(::cuberef::gtest::are_none(::cuberef::gtest::findings_of(__VA_ARGS__)))
#define ASSERT_NO_FINDINGS(...)                                                                              \
    ASSERT_TRUE(::cuberef::gtest::are_none(::cuberef::gtest::findings_of(__VA_ARGS__)))
#define EXPECT_FINDING(kind, ...)                                                                            \
    EXPECT_TRUE(::cuberef::gtest::include(kind, ::cuberef::gtest::findings_of(__VA_ARGS__)))
#define ASSERT_FINDING(kind, ...)                                                                            \
    ASSERT_TRUE(::cuberef::gtest::include(kind, ::cuberef::gtest::findings_of(__VA_ARGS__)))
