#include "command.hpp"

#include <cuberef/device.hpp>

namespace cuberef::test {
namespace {

class CubeCounts : public Command {
protected:
    CubeCounts() {
        folder.write("grow.cube", R"(
kernel grow(x: Tensor<f32>, n: mut [u32], out: mut [u32]) {
    atomic_add(out[0], 1);
    if CUBE_POS == 0 { n[0] = CUBE_COUNT_X + 1; }
}
launch dim(1) cubes(n) { x = [1]; n = [2, 3, 5]; out = [0]; }
)");
    }

    std::string cubes_run(const std::string& arguments) const {
        output_of("run --out . " + arguments);
        return data_in("out.npy");
    }
};

TEST_F(CubeCounts, AreReadAsEachLaunchBegins) {
    for (const std::string engine : {"interp", is_available(Engine::Jit) ? "jit" : "auto"})
        EXPECT_EQ(cubes_run("grow.cube --repeat 2 --engine " + engine), bytes_of<u32>({30 + 45}));
    EXPECT_EQ(cubes_run("grow.cube --arg 'n=[4, 0, 1, 9]'"), bytes_of<u32>({0}));
    EXPECT_EQ(cubes_run("grow.cube --cubes 7"), bytes_of<u32>({7}));
    folder.write("again.cube", output_of("emit grow.cube --to ir"));
    EXPECT_EQ(cubes_run("again.cube --arg 'n=[2, 2, 2]'"), bytes_of<u32>({8}));
}

TEST_F(CubeCounts, NeedThreeWordsWithinTheLimits) {
    expect_failure("run grow.cube --arg 'n=[1, 1]'", 2, "at least 3 u32, not 2 u32");
    expect_failure("run grow.cube --arg 'n=[1, 70000, 1]' --profile cuda", 3, "70000 cubes along y");
    folder.write("bad.cube", "kernel k(n: [f32]) {} launch cubes(n)");
    expect_failure("run bad.cube", 2, "`n` must be a buffer of u32");
}

TEST(CubesFrom, ReadsTheStartOfABuffer) {
    EXPECT_EQ(cubes_from(std::vector<u32>{4, 5, 6, 7}), Dim3(4, 5, 6));
    EXPECT_THROW(cubes_from(std::vector<i32>{4, 5, 6}), InputError);
    EXPECT_THROW(cubes_from(4U), InputError);
}

} // namespace
} // namespace cuberef::test
