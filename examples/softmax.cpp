// One row per cube of 256 units: plane reductions joined through shared memory.
#include "same_bits.hpp"

using namespace cuberef;

constexpr u32 planes = 8;

void softmax(Value<u32> cols, Array<f32> x, ArrayMut<f32> out) {
    SharedArray<f32> peaks(planes);
    SharedArray<f32> sums(planes);
    const auto row = CUBE_POS * cols;
    const auto my_columns = range(UNIT_POS, cols).step(CUBE_DIM);

    Var<f32> peak = -3.0e38;
    for_(my_columns, [&](auto c) { peak = max(peak, x[row + c]); });
    peak = plane_max(peak);
    if_(UNIT_POS_PLANE == 0, [&] { peaks[PLANE_POS] = peak; });
    sync_cube();
    for_(range(0, planes), [&](auto p) { peak = max(peak, peaks[p]); });

    Var<f32> sum = 0;
    for_(my_columns, [&](auto c) {
        const auto e = exp(x[row + c] - peak);
        out[row + c] = e;
        sum += e;
    });
    sum = plane_sum(sum);
    if_(UNIT_POS_PLANE == 0, [&] { sums[PLANE_POS] = sum; });
    sync_cube();

    Var<f32> total = 0;
    for_(range(0, planes), [&](auto p) { total += sums[p]; });
    const auto scale = 1 / total;
    for_(my_columns, [&](auto c) { out[row + c] *= scale; });
}

int main() {
    return check_same_bits(kernel("softmax", softmax), "bench/kernels/softmax.cube");
}
