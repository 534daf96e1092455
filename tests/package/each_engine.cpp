// A program from outside: it runs a kernel on each engine that it is given, `interp` or `jit`.

#include <cuberef/cuberef.hpp>

#include <cstdio>
#include <numeric>

using namespace cuberef;

namespace {

bool works(Engine engine) {
    const Kernel sums = kernel("sums", [](Array<u32> x, ArrayMut<u32> out) {
        const auto sum = plane_sum(x[ABSOLUTE_POS]);
        if_(UNIT_POS == 0, [&] { out[CUBE_POS] = sum; });
    });
    const Device device({.engine = engine, .cache = false});
    std::vector<u32> x(96);
    std::iota(x.begin(), x.end(), 0);
    const Buffer<u32> out = device.empty<u32>(3);
    Queue queue(device);
    const QueuedLaunch launch = queue.launch(sums, 3, 32, x, out);
    if (!std::ranges::equal(out, std::array{496U, 1520U, 2544U}) || launch.wait().engine != engine)
        return false;
    try {
        device.launch(sums, 3, 32, x);
    } catch (const InputError&) {
        return true;
    }
    return false;
}

} // namespace

int main(int count, char** words) {
    for (const std::string_view name : std::span(words, count).subspan(1)) {
        const bool is_right = works(name == "jit" ? Engine::Jit : Engine::Interp);
        std::printf("%.*s: %s\n", static_cast<int>(name.size()), name.data(), is_right ? "right" : "wrong");
        if (!is_right) return 1;
    }
    return count > 1 ? 0 : 2;
}
