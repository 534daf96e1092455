#pragma once

#include <cuberef/diff.hpp>

#include <gtest/gtest.h>

/// A GoogleTest assertion that a backend gives the reference's results. After the backend come `DiffOptions`,
/// if the defaults will not do, and then a `Program`, a `Job`, or what `Device::launch` takes. The arguments
/// are left as they were. A launch that the backend does not support fails, since nothing was compared.
///
///     EXPECT_MATCHES_REFERENCE(*backend, scale, 4, 256, 2.5f, x, out);
///     EXPECT_MATCHES_REFERENCE(*backend, DiffOptions{{.ulps = 2}}, Program::load("softmax.cube"));
namespace cuberef::gtest {

inline ::testing::AssertionResult matches_reference(Backend& backend, const DiffOptions& options,
                                                    const Job& job) {
    const DiffReport report = diff(job, backend, options);
    return ::testing::AssertionResult(report.passed()) << report.text();
}

inline ::testing::AssertionResult matches_reference(Backend& backend, const DiffOptions& options,
                                                    const Program& program) {
    return matches_reference(backend, options, Job::from(program));
}

template <class... Args>
::testing::AssertionResult matches_reference(Backend& backend, const DiffOptions& options,
                                             const Kernel& kernel, Dim3 cubes, Dim3 dim,
                                             Args&&... arguments) {
    const std::vector<Argument> list{Argument(std::forward<Args>(arguments))...};
    return matches_reference(backend, options, Job::from(kernel, cubes, dim, list));
}

template <class Subject, class... Args>
    requires(!std::is_same_v<Subject, DiffOptions>)::testing::AssertionResult
matches_reference(Backend& backend, const Subject& subject, Args&&... rest) {
    return matches_reference(backend, DiffOptions{}, subject, std::forward<Args>(rest)...);
}

} // namespace cuberef::gtest

#define EXPECT_MATCHES_REFERENCE(...) EXPECT_TRUE(::cuberef::gtest::matches_reference(__VA_ARGS__))
#define ASSERT_MATCHES_REFERENCE(...) ASSERT_TRUE(::cuberef::gtest::matches_reference(__VA_ARGS__))
