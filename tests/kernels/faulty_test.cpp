// Kernels with the faults that GPU programmers make. None may crash or hang, and those without a race have
// one answer.
#include "launched.hpp"

namespace cuberef::test {
namespace {

const std::filesystem::path folder = CUBEREF_SOURCE_DIR "/tests/kernels/faulty";

class Faulty : public OnEachEngine {
protected:
    static Launched run(const std::filesystem::path& file) {
        return {folder / file, {.engine = GetParam(), .timeout = std::chrono::seconds(60)}};
    }

    template <class T>
    static testing::AssertionResult gives(const std::string& name, u32 count,
                                          const std::function<T(u32)>& at) {
        Checked<T> expected;
        for (u32 i = 0; i < count; ++i)
            expected.values.push_back(at(i));
        return run(name + ".cube").gave(expected);
    }
};

TEST_P(Faulty, EachFinishesAndKeepsItsInputs) {
    const auto files = kernels_in(folder);
    ASSERT_FALSE(files.empty());
    for (const auto& file : files)
        EXPECT_TRUE(run(file).kept_its_inputs()) << file;
}

TEST_P(Faulty, UnwrittenMemoryIsNan) {
    EXPECT_TRUE(gives<f32>("beta_zero", 64, [](u32) { return std::bit_cast<f32>(0x7FFFFFFF); }));
}

TEST_P(Faulty, UnitsPassABarrierThatOthersSkip) {
    EXPECT_TRUE(gives<f32>("guarded_barrier", 64, [](u32 i) { return i < 50 ? 49 - i : 0; }));
}

TEST_P(Faulty, AnIdleLaneGivesZero) {
    EXPECT_TRUE(gives<f32>("idle_lane", 16, [](u32) { return 0; }));
}

TEST_P(Faulty, StrayAccessesDoNoHarm) {
    EXPECT_TRUE(gives<f32>("load_then_mask", 64, [](u32 i) { return i < 60 ? i : 0; }));
    EXPECT_TRUE(gives<u32>("shared_overrun", 64, [](u32) { return 7; }));
}

TEST_P(Faulty, AZeroDivisorGivesAllOnes) {
    EXPECT_TRUE(gives<u32>("zero_divisor", 32, [](u32 i) { return i == 0 ? ~0U : 100 % i; }));
}

TEST_P(Faulty, CleanKernelsGiveTheirResults) {
    EXPECT_TRUE(gives<u8>("clean_own_bytes", 195, [](u32 i) { return i % 65 == 0 ? 3 : i % 65; }));
    const auto own = [](u32 i) { return i == 0 ? 0 : 100 / i + i - 1; };
    EXPECT_TRUE(gives<u32>("clean_guarded", 64, [&](u32 i) {
        u32 sum = own(i);
        for (u32 turn = 0; turn <= i; ++turn)
            sum += own(turn);
        return sum;
    }));
}

CUBEREF_ON_EACH_ENGINE(Faulty);

} // namespace
} // namespace cuberef::test
