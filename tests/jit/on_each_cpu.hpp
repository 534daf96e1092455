#pragma once

#include <cuberef/device.hpp>

#include <gtest/gtest.h>

#include <cstdlib>

namespace cuberef::test {

/// Runs its tests with the JIT compiling for this CPU, and for each older kind that this one can run.
class OnEachCpu : public testing::TestWithParam<const char*> {
protected:
    void SetUp() override {
        if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
        if (!can_run(GetParam())) GTEST_SKIP() << "this CPU cannot run code for " << GetParam();
        setenv("CUBEREF_CPU", GetParam(), 1);
    }
    void TearDown() override { unsetenv("CUBEREF_CPU"); }

private:
    static bool can_run(std::string_view cpu) {
#ifdef __x86_64__
        return cpu != "x86-64-v3" || (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
#else
        return cpu.empty();
#endif
    }
};

inline std::string cpu_name(const testing::TestParamInfo<const char*>& run) {
    return std::array{"host", "avx2", "sse4"}[run.index];
}

} // namespace cuberef::test

#define CUBEREF_ON_EACH_CPU(Suite)                                                                           \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("", "x86-64-v3", "x86-64-v2"), cpu_name)
