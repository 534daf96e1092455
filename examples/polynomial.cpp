// Templates are the generics, and ordinary C++ is the comptime stage. The kernel works in place on a
// std::vector, which is never copied.
#include <cuberef/cuberef.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

using namespace cuberef;

/// The C++ loop runs as the kernel is recorded, and leaves one `fma` for each coefficient.
template <class T>
Value<T> horner(Value<T> x, const std::vector<int>& coefficients) {
    Var<T> sum = 0;
    for (const int coefficient : coefficients)
        sum = fma(sum, x, coefficient);
    return sum;
}

template <class T, unsigned Lanes>
Kernel polynomial(const std::vector<int>& coefficients, bool rectify) {
    return kernel("polynomial", {"values"}, [&](ArrayMut<Line<T, Lanes>> values) {
        const auto y = horner(values[ABSOLUTE_POS], coefficients);
        values[ABSOLUTE_POS] = rectify ? max(y, 0) : y;
    });
}

template <class T, unsigned Lanes>
bool check(const Device& device, bool rectify) {
    constexpr u32 count = 256;
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), T{0});
    device.launch(polynomial<T, Lanes>({2, -90, 7}, rectify), count / Lanes / 32, 32, values);

    int x = 0;
    const bool right = std::ranges::all_of(values, [&](T value) {
        const int y = 2 * x * x - 90 * x + 7;
        ++x;
        return value == static_cast<T>(rectify ? std::max(y, 0) : y);
    });
    std::printf("%s: %s\n", to_string(Type(scalar_of<T>, Lanes)).c_str(), right ? "right" : "WRONG");
    return right;
}

int main() {
    const Device device;
    return check<f32, 4>(device, true) && check<f64, 1>(device, false) && check<i32, 8>(device, true) ? 0 : 1;
}
