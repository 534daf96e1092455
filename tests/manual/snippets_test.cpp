// Gives each C and C++ snippet of the manual the names that it takes for granted, and checks what it does.
#include "support/scratch_folder.hpp"

#include <cuberef/cuberef.hpp>
#include <cuberef/gtest/check.hpp>
#include <cuberef/gtest/diff.hpp>

#include <gmock/gmock.h>
#include <tbb/task_arena.h>

extern "C" float third_element_after_c_snippet();

namespace cuberef::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

namespace fs = std::filesystem;

class Snippet : public testing::Test {
protected:
    Snippet() {
        fs::create_directory_symlink(CUBEREF_SOURCE_DIR "/bench", folder.path() / "bench");
        fs::create_symlink("bench/kernels/softmax.cube", folder.path() / "softmax.cube");
        fs::current_path(folder.path());
    }
    ~Snippet() override { fs::current_path(earlier_folder); }

    const fs::path earlier_folder = fs::current_path();
    const ScratchFolder folder;
    const Device device;
    /// It strays where there are more units than elements.
    const Kernel scale = kernel("scale", [](Value<f32> a, Array<f32> x, ArrayMut<f32> out) {
        out[ABSOLUTE_POS] = a * x[ABSOLUTE_POS];
    });
    std::vector<f32> x = std::vector<f32>(1024, 2), out = std::vector<f32>(1024);
};

TEST_F(Snippet, Readme) {
#include "README_1.inc"
    EXPECT_THAT(out, ElementsAre(3.5, 6, 8.5, 11, 13.5));
}

TEST_F(Snippet, CApi) {
    EXPECT_EQ(third_element_after_c_snippet(), 6);
}

TEST_F(Snippet, CheckingDevice) {
    x.pop_back();
    testing::internal::CaptureStdout();
#include "checker_1.inc"
    EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("out-of-bounds"));
}

TEST_F(Snippet, CheckerAssertions) {
    folder.write("sum.cube", "kernel sum(out: mut [u32]) { out[0] += UNIT_POS; }\n"
                             "launch cubes(1) dim(2) { out = zeros(1); }");
#include "checker_2.inc"
    EXPECT_THAT(out, Each(5));
}

void run_on_my_device(const Job& job) {
    job.launch_on(Device());
}

#include "diff_1.inc"

TEST_F(Snippet, BackendAssertions) {
#include "diff_2.inc"
}

TEST_F(Snippet, FirstKernel) {
#include "dsl_1.inc"
    EXPECT_THAT(out, Each(6));
}

TEST_F(Snippet, ControlFlow) {
    const auto body = [](Value<u32> a, Value<u32> b, Value<u32> i, Value<u32> k, Value<u32> n, Array<f32> x) {
        loop_([&] {
#include "dsl_2.inc"
        });
    };
    EXPECT_EQ(kernel("flow", body).parameters().size(), 6);
}

TEST_F(Snippet, Program) {
#include "dsl_3.inc"
    const auto element = [&](std::size_t parameter) { return Buffer<f32>(buffers[parameter])[0]; };
    EXPECT_FLOAT_EQ(element(3), element(0) * element(1) + element(2));
}

TEST_F(Snippet, HostArena) {
#include "embedding_1.inc"
    EXPECT_EQ(device.options().threads, 8);
}

TEST_F(Snippet, Queue) {
    const Kernel blur = kernel("next", [](Array<f32> from, ArrayMut<f32> to) { to[0] = from[0] + 1; });
    const Kernel& edges = blur;
    const Dim3 cubes(1), dim(1);
    const Buffer<f32> image = device.upload(x), blurred(1), out(1);
#include "embedding_2.inc"
    EXPECT_EQ(first, 4);
}

TEST_F(Snippet, WriteHistory) {
    const Device device({.check = true});
    const Kernel kernel = cuberef::kernel("twice", [](ArrayMut<f32> part) { part[UNIT_POS] *= 2; });
    const Dim3 cubes(1), dim(16);
    const std::span part = std::span(x).subspan(16, 16);
    const std::size_t pool_bytes = 4096, offset = 64, bytes = 64;
#include "embedding_3.inc"
    EXPECT_THAT(std::vector(part.begin(), part.end()), Each(4));
    EXPECT_FINDING(FindingKind::Uninitialized, kernel, cubes, dim,
                   Argument(part).with_history(history, offset));
}

TEST_F(Snippet, LinearViews) {
#include "layouts_1.inc"
    EXPECT_THAT(out, ElementsAre(11, 23, 35, 12, 24, 36));
}

TEST_F(Snippet, OwnLayout) {
    const Kernel flip = kernel("flip", [](Tensor<f32> x, ArrayMut<f32> out) {
#include "layouts_2.inc"
        out[UNIT_POS] = flipped.read_checked({UNIT_POS, 1});
    });
    const std::vector<f32> matrix{1, 2, 3, 4, 5, 6};
    std::vector<f32> second_row(3);
    device.launch(flip, 1, 3, HostTensor(matrix, {2, 3}), second_row);
    EXPECT_THAT(second_row, ElementsAre(4, 5, 6));
}

} // namespace
} // namespace cuberef::test
