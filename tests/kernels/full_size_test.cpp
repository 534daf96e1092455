#include "launched.hpp"

namespace cuberef::test {
namespace {

class FullSize : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(FullSize, SameBitsOnEachEngineAndThreadCount) {
    const Launched first(GetParam(), {.engine = Engine::Interp, .threads = 1});
    EXPECT_TRUE(Launched(GetParam(), {.engine = Engine::Interp, .threads = 2}).matches(first));
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    for (const unsigned threads : {1, 2})
        EXPECT_TRUE(Launched(GetParam(), {.engine = Engine::Jit, .threads = threads}).matches(first))
            << "the JIT on " << threads << " threads";
}

INSTANTIATE_TEST_SUITE_P(, FullSize, testing::ValuesIn(kernels_in(benchmark_folder)),
                         [](const auto& run) { return run.param.stem().string(); });

} // namespace
} // namespace cuberef::test
