#include "jit/on_each_cpu.hpp"

#include <cuberef/program.hpp>

#include <gmock/gmock.h>

#include <filesystem>
#include <numeric>

namespace cuberef::test {
namespace {

class JitCode : public OnEachCpu {};

std::vector<RawBuffer> after_launch(const Program& program, Engine engine, Dim3 cubes) {
    std::vector<RawBuffer> buffers = program.make_inputs();
    Device({.engine = engine, .specialise = engine == Engine::Jit})
        .launch(program.kernel(), cubes, program.dim().value_or(1), program.arguments(buffers));
    return buffers;
}

// Other tests tie the interpreter to plain C++. This one ties each vector width to it.
TEST_P(JitCode, GivesTheInterpretersBitsOnEveryBenchmarkKernel) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(CUBEREF_SOURCE_DIR "/bench")) {
        if (entry.path().extension() != ".cube") continue;
        const Program program = Program::load(entry.path());
        const Dim3 all = program.cubes().value_or(1);
        const Dim3 cubes(std::min(all.x, 64U), std::min(all.y, 2U), std::min(all.z, 2U));
        const std::vector<RawBuffer> expected = after_launch(program, Engine::Interp, cubes);
        const std::vector<RawBuffer> actual = after_launch(program, Engine::Jit, cubes);
        for (std::size_t i = 0; i < expected.size(); ++i)
            EXPECT_EQ(
                std::memcmp(expected[i].bytes().data(), actual[i].bytes().data(), actual[i].bytes().size()),
                0)
                << entry.path();
    }
}

TEST_P(JitCode, IsVectorisedAcrossUnitsAndCallsNothingAtABarrier) {
    const Program program = Program::load(CUBEREF_SOURCE_DIR "/bench/kernels/matmul_tiled.cube");
    const std::string listing = Device().listing(program.kernel(), {16, 16}, Listing::Llvm);
    EXPECT_THAT(listing, testing::ContainsRegex("@llvm.fma.v(4|8|16)f32"));
    EXPECT_THAT(listing, testing::Not(testing::HasSubstr("@llvm.fma.f32")));
    EXPECT_THAT(listing, testing::Not(testing::ContainsRegex("declare [^@]*@[^l]")));
}

TEST_P(JitCode, StreamsALargeOutputAtAnyAlignment) {
    const Kernel kernel =
        Program::parse("kernel k(out: mut [u32]) { out[ABSOLUTE_POS] = ABSOLUTE_POS; }").kernel();
    const Device device({.engine = Engine::Jit});
    constexpr std::size_t count = (std::size_t{8} << 20) + 3;
    for (const std::size_t start : {0, 1}) {
        const Buffer<u32> memory = device.zeros<u32>(count + 2);
        device.launch(kernel, count / 256 + 1, 256, std::span(memory.data() + start, count));
        std::vector<u32> expected(count + 2);
        std::iota(expected.data() + start, expected.data() + start + count, 0);
        EXPECT_EQ(std::memcmp(memory.data(), expected.data(), 4 * expected.size()), 0);
    }
}

TEST_P(JitCode, RefusesACpuThatItCannotRun) {
    const Kernel kernel = Program::parse("kernel k() { }").kernel();
    setenv("CUBEREF_CPU", "i386", 1);
    EXPECT_THROW(Device({.engine = Engine::Jit}).launch(kernel, 1, 1), InputError);
}

CUBEREF_ON_EACH_CPU(JitCode);

} // namespace
} // namespace cuberef::test
