#pragma once

#include <cuberef/device.hpp>

#include <gtest/gtest.h>

namespace cuberef::test {

inline std::string engine_name(Engine engine) {
    return engine == Engine::Jit ? "jit" : "interp";
}

/// A fixture whose tests run on each engine, and are skipped on one that the build lacks.
class OnEachEngine : public testing::TestWithParam<Engine> {
protected:
    void SetUp() override {
        if (!is_available(GetParam())) GTEST_SKIP() << "this build has no JIT";
    }
};

} // namespace cuberef::test

#define CUBEREF_ON_EACH_ENGINE(Suite)                                                                        \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(cuberef::Engine::Interp, cuberef::Engine::Jit),        \
                             [](const auto& run) { return cuberef::test::engine_name(run.param); })
