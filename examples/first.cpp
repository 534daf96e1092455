#include <cuberef/cuberef.hpp>

#include <cstdio>
#include <vector>

using namespace cuberef;

int main() {
    const Kernel scale = kernel("scale", [](Value<f32> a, Array<f32> x, ArrayMut<f32> out) {
        const auto i = ABSOLUTE_POS;
        if_(i < len(out), [&] { out[i] = a * x[i] + 1; });
    });

    const Device device;
    const std::vector<f32> x{1, 2, 3, 4, 5};
    const Buffer<f32> out = device.empty<f32>(x.size());
    device.launch(scale, /*cubes=*/2, /*dim=*/4, 2.5F, x, out);

    for (const f32 value : out)
        std::printf("%g\n", value);
    return std::ranges::equal(out, std::array{3.5F, 6.0F, 8.5F, 11.0F, 13.5F}) ? 0 : 1;
}
