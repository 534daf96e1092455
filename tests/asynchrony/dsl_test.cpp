#include "model/support.hpp"

#include <cuberef/cuberef.hpp>

#include <numeric>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using AsyncDsl = OnDevice;
CUBEREF_ON_EACH_ENGINE(AsyncDsl);

std::vector<f32> counting(std::size_t count) {
    std::vector<f32> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

TEST_P(AsyncDsl, CopiesSlicesAndElements) {
    const Kernel copies = kernel<u64>("copies", [](Array<f32> x, ArrayMut<f32> out) {
        const SharedArray<f32> tile(16, Alignment{16});
        const BarrierArray stages = BarrierArray::shared_uninit(2);
        const Barrier own = Barrier::local();
        barrier_init(stages[UNIT_POS], 2);
        sync_cube();
        memcpy_async_cooperative(stages[0], slice<u64>(x, 1, 5), tile);
        if_(UNIT_POS == 0, [&] {
            barrier_expect_tx(stages[1], 16);
            memcpy_async_tx(stages[1], x[8], tile[4], 4);
        }).else_([&] {
            copy_async(x[4], tile[8], 4);
            copy_async(x[12], slice<u64>(tile, 12, 16), 4, UNIT_POS);
            commit_copy_async(stages[1]);
        });
        barrier_wait(stages[0], barrier_arrive(stages[0]));
        barrier_arrive(stages[1]);
        barrier_wait_parity(stages[1], 0);
        if_(workgroup_uniform_load(tile[0]) == cast<f32>(UNIT_POS), [&] {
            memcpy_async(own, tile, out);
            barrier_arrive_and_wait(own);
        });
    });
    for (const Kernel& form : {copies, reprinted(text::print(copies.ir()))}) {
        std::vector<f32> out(16);
        device().launch(form, 1, 2, counting(16), out);
        EXPECT_THAT(out, ElementsAre(1, 2, 3, 4, 8, 9, 10, 11, 4, 5, 6, 7, 12, 0, 0, 0));
    }
}

/// Tiles of 2 x 4 by their place in the grid of tiles.
struct TileGrid : ShapedLayout<Coords<2>, Coords<2>> {
    using ShapedLayout::ShapedLayout;
    static Coords<2> to_source_pos(const Coords<2>& tile) { return {tile[0] * 2, tile[1] * 4}; }
};

TEST_P(AsyncDsl, ViewsForwardTheirCoordinatesToAMap) {
    const Kernel shift = kernel("shift", [](TensorMap<f32> x, TensorMapMut<f32> out) {
        const SharedArray<Line<f32, 4>> tile(2, Alignment{128});
        const Barrier landed = Barrier::shared(1, UNIT_POS == 0);
        const auto lower_tiles =
            make_view(x, TileGrid({x.shape(0) / 2, x.shape(1) / 4})).slice({1, 0}, {1, 2});
        tma_load(landed, lower_tiles, tile, {0, CUBE_POS});
        barrier_wait(landed, barrier_arrive_tx(landed, 1, 32));
        sync_async_proxy_shared();
        tma_store(tile, out, {cast<i32>(CUBE_POS) * 2, 0});
        tma_commit_group();
        tma_wait_group_read(0);
        tma_wait_group(0);
    });
    const std::vector<f32> x = counting(32);
    std::vector<f32> out(12);
    device().launch(shift, 2, 1, HostTensorMap(HostTensor(x, {4, 8}), {.box = {2, 4}}),
                    HostTensorMap(HostTensor(out, {3, 4}), {.box = {2, 4}}));
    EXPECT_THAT(out, ElementsAre(16, 17, 18, 19, 24, 25, 26, 27, 20, 21, 22, 23));
}

TEST_P(AsyncDsl, LoadsPixelColumns) {
    const Kernel column = kernel("column", [](TensorMap<f32> x, ArrayMut<f32> out) {
        const SharedArray<f32> tile(16);
        const Barrier landed = Barrier::shared(CUBE_DIM, UNIT_POS == 0);
        if_(UNIT_POS == 3, [&] { tma_load_im2col(landed, x, tile, {0, -1, 0}, {2}); });
        barrier_wait(landed, barrier_arrive_tx(landed, 1, 16));
        out[UNIT_POS] = tile[UNIT_POS * 4];
    });
    const std::vector<f32> x = counting(24);
    std::vector<f32> out(4);
    device().launch(
        column, 1, 4,
        HostTensorMap(
            HostTensor(x, {2, 3, 4}),
            {.format = TensorMapFormat::Im2col, .lower = {-1}, .upper = {-1}, .channels = 4, .pixels = 4}),
        out);
    EXPECT_THAT(out, ElementsAre(4, 8, 0, 16));
}

TEST_P(AsyncDsl, ADeadlockNamesTheCppLine) {
    const u32 line = __LINE__ + 1;
    const auto body = [] { barrier_arrive_and_wait(Barrier::shared(33, UNIT_POS == 0, "all")); };
    EXPECT_THAT(failure_of<LaunchError>([&] { device().launch(kernel("stuck", body), 1, 32); }),
                HasSubstr("dsl_test.cpp:" + std::to_string(line) +
                          ": error: kernel \"stuck\": deadlock in cube 0: plane 0 waits at barrier `all`"));
}

} // namespace
} // namespace cuberef::test
