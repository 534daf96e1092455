#include "gpu/nvrtc.hpp"
#include "gpu/on_each_gpu.hpp"
#include "gpu/support.hpp"
#include "support/failure.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

TEST(GpuNvrtc, CompilesWithoutADeviceAndNamesAnUnknownOne) {
    constexpr int driver_version = 13;
    std::unique_ptr<gpu::Nvrtc> nvrtc;
    try {
        nvrtc = std::make_unique<gpu::Nvrtc>(driver_version, 80);
    } catch (const LaunchError& error) {
        GTEST_SKIP() << error.what();
    }
    const Kernel kernel = kernel_of("kernel k(x: mut [f16]) { x[UNIT_POS] = plane_sum(exp(x[UNIT_POS])); }");
    EXPECT_THAT(nvrtc->compile(gpu::emit(kernel.ir(), {.specialisation = {.dim = 40}, .architecture = 80})),
                testing::StartsWith("\177ELF"));
    EXPECT_THAT(failure_of<LaunchError>([] { gpu::Nvrtc(driver_version, 10); }),
                HasSubstr("this GPU is sm_10, but NVRTC "));
}

class GpuCuda : public testing::Test {
protected:
    void SetUp() override {
        if (!is_available(Engine::Cuda)) GTEST_SKIP() << "there is no NVIDIA GPU";
    }

    static DiffReport compared(const Program& program) {
        return diff(program, *device_backend(Device({.engine = Engine::Cuda, .profile = "h100"})),
                    {.strict = true});
    }
};

TEST_F(GpuCuda, BenchmarkKernelsGiveTheReferencesBits) {
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(CUBEREF_SOURCE_DIR "/bench/kernels")) {
        if (file.path().extension() != ".cube") continue;
        const DiffReport report = compared(Program::load(file.path()));
        EXPECT_EQ(report.verdict, Verdict::Match) << report.text();
        ++count;
    }
    EXPECT_GE(count, 18);
}

/// Two planes in each cube take a tile each of a 128 x 128 x 128 product.
std::string matmul(std::string_view factor, std::string_view sum, ir::MatrixShape shape,
                   std::string_view range) {
    return fmt::format(R"(
kernel matmul(x: [{0}], y: [{0}], out: mut [{1}]) {{
    matrix a: A<{0}, {2}, {3}, {4}>;
    matrix b: B<{0}, {2}, {3}, {4}>;
    matrix c: Accumulator<{1}, {2}, {3}, {4}>;
    let row = (CUBE_POS_Y * 2 + PLANE_POS) * {2};
    let column = CUBE_POS_X * {3};
    cmma_fill(c, 0);
    for k in 0..128 step {4} {{
        cmma_load(a, x[row * 128 + k], 128, row_major);
        cmma_load(b, y[column * 128 + k], 128, col_major);
        cmma_execute(a, b, c, c);
    }}
    cmma_store(c, out[row * 128 + column], 128, row_major);
}}
launch cubes({5}, {6}) dim(64) {{ x = uniform(16384, {7}); y = uniform(16384, {7}); out = zeros(16384); }})",
                       factor, sum, shape.m, shape.n, shape.k, 128 / shape.n, 64 / shape.m, range);
}

TEST_F(GpuCuda, TensorCoresGiveTheBitsOfTheH100Profile) {
    if (gpu::driver_for(Engine::Cuda).capabilities().architecture != 90) GTEST_SKIP() << "this is no H100";
    std::vector<std::string> kernels{matmul("tf32", "f32", {16, 16, 8}, "-4, 4")};
    for (const ir::MatrixShape shape : {ir::MatrixShape{16, 16, 16}, {32, 8, 16}, {8, 32, 16}})
        kernels.insert(kernels.end(),
                       {matmul("f16", "f32", shape, "-4, 4"), matmul("f16", "f16", shape, "-4, 4"),
                        matmul("bf16", "f32", shape, "-4, 4"), matmul("i8", "i32", shape, "-128, 127"),
                        matmul("u8", "i32", shape, "0, 255")});
    for (const std::string& text : kernels) {
        SCOPED_TRACE(text);
        const Program program = Program::parse(text);
        EXPECT_THAT(Device({.profile = "h100"}).listing(program.kernel(), 64, Listing::Cuda),
                    HasSubstr("mma.sync"));
        const DiffReport report = compared(program);
        EXPECT_EQ(report.verdict, Verdict::Match) << report.text();
    }
}

} // namespace
} // namespace cuberef::test
