// A square product, one output per unit, through tiles in shared memory.
#include "same_bits.hpp"

using namespace cuberef;

constexpr u32 tile = 16;

void matmul_tiled(Value<u32> n, Array<f32> a, Array<f32> b, ArrayMut<f32> out) {
    SharedArray<f32> a_tile(tile * tile);
    SharedArray<f32> b_tile(tile * tile);
    const auto tx = UNIT_POS_X;
    const auto ty = UNIT_POS_Y;
    Var<f32> acc = 0;
    for_(range(0, n).step(tile), [&](auto k0) {
        a_tile[ty * tile + tx] = a[ABSOLUTE_POS_Y * n + k0 + tx];
        b_tile[ty * tile + tx] = b[(k0 + ty) * n + ABSOLUTE_POS_X];
        sync_cube();
        for_(range(0, tile).unroll(),
             [&](auto k) { acc = fma(a_tile[ty * tile + k], b_tile[k * tile + tx], acc); });
        sync_cube();
    });
    out[ABSOLUTE_POS_Y * n + ABSOLUTE_POS_X] = acc;
}

int main() {
    return check_same_bits(kernel("matmul_tiled", matmul_tiled), "bench/kernels/matmul_tiled.cube");
}
