// 256 bins counted with shared atomics, then merged with global ones.
#include "same_bits.hpp"

using namespace cuberef;

void histogram(Array<u8> x, ArrayMut<u32> out) {
    SharedArray<u32> bins(256);
    bins[UNIT_POS] = 0;
    sync_cube();
    for_(range(ABSOLUTE_POS, len(x)).step(CUBE_COUNT * CUBE_DIM),
         [&](auto i) { atomic_add(bins[cast<u32>(x[i])], 1); });
    sync_cube();
    atomic_add(out[UNIT_POS], bins[UNIT_POS]);
}

int main() {
    return check_same_bits(kernel("histogram", histogram), "bench/kernels/histogram.cube");
}
