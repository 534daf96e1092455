#pragma once

#include "text/text.hpp"

#include <cuberef/cuberef.hpp>

#include <gtest/gtest.h>

namespace cuberef::test {

/// A kernel around `body`, on its second line, with a parameter of each kind.
inline std::string in_kernel(const std::string& body) {
    return "kernel k(a: f32, n: u32, s: i32, z: c32, x: [f32], v: mut [f32x4], u: mut [u32], b: mut [u8]) "
           "{\n" +
           body + "\n}\n";
}

inline std::string repeated(const std::string& text, std::size_t times) {
    std::string whole;
    for (; times > 0; --times)
        whole += text;
    return whole;
}

/// Also checks that the listing is printed the same once it has been parsed.
inline std::string stable_listing(const std::string& source) {
    std::string listing = text::print(text::parse_kernel(source));
    EXPECT_EQ(text::print(text::parse_kernel(listing)), listing);
    return listing;
}

/// What one unit leaves in the kernel's only parameter, which starts as `count` zeros.
template <class T = u32>
std::vector<T> output_of(ir::Kernel kernel, std::size_t count) {
    std::vector<T> out(count);
    Device({.engine = Engine::Interp, .threads = 1}).launch(Kernel(std::move(kernel)), 1, 1, out);
    return out;
}

} // namespace cuberef::test
