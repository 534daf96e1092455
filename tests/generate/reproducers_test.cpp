// Each file in reproducers/ stands for a fault that a campaign has found.
#include <cuberef/gtest/diff.hpp>

namespace cuberef::test {
namespace {

TEST(Reproducers, TheJitMatchesOnEach) {
    if (!is_available(Engine::Jit)) GTEST_SKIP() << "this build has no JIT";
    for (const auto& file :
         std::filesystem::directory_iterator(CUBEREF_SOURCE_DIR "/tests/generate/reproducers"))
        for (const unsigned plane : {4, 32})
            for (const bool specialise : {true, false}) {
                // In a worker, so that it has code of its own.
                const auto jit = open_backend(
                    "jit", {.threads = 1, .plane = plane, .cache = false, .specialise = specialise});
                EXPECT_MATCHES_REFERENCE(*jit,
                                         DiffOptions{.reference = {.engine = Engine::Interp, .threads = 1}},
                                         Program::load(file))
                    << file;
            }
}

} // namespace
} // namespace cuberef::test
