#include "compare.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace cuberef::bench {

std::string first_difference(Scalar element, std::string_view expected, std::string_view actual,
                             double tolerance) {
    if (expected == actual) return {};
    const Scalar part = component_of(element);
    const std::size_t width = size_of(part), count = expected.size() / width;
    const auto bits = [&](std::string_view buffer, std::size_t i) {
        u64 value = 0;
        std::memcpy(&value, &buffer[i * width], width);
        return value;
    };
    const auto number = [&](std::string_view buffer, std::size_t i) {
        return decode_float(part, bits(buffer, i));
    };

    const bool exact = tolerance == 0 || !is_float(part);
    double largest = 0;
    for (std::size_t i = 0; i < count && !exact; ++i)
        if (const double x = std::abs(number(expected, i)); std::isfinite(x)) largest = std::max(largest, x);

    for (std::size_t i = 0; i < count; ++i) {
        if (bits(expected, i) == bits(actual, i)) continue;
        const std::size_t index = i * width / size_of(element);
        if (exact)
            return fmt::format("element {} is {:#x}, not {:#x}", index, bits(actual, i), bits(expected, i));
        const double x = number(expected, i), y = number(actual, i);
        const bool close = std::abs(x - y) <= tolerance * largest || (std::isnan(x) && std::isnan(y));
        if (!close) return fmt::format("element {} is {:.9g}, not {:.9g}", index, y, x);
    }
    return {};
}

} // namespace cuberef::bench
