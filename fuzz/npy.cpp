// Any file is refused with a message, or is an array that is read back the same after it has been written.
#include "io/npy.hpp"

#include "support/harness.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace cuberef::harness {
namespace {

/// A file in memory, which the next call replaces.
std::filesystem::path file_of(std::string_view contents) {
    static const int descriptor = memfd_create("input.npy", 0);
    if (ftruncate(descriptor, 0) != 0 ||
        pwrite(descriptor, contents.data(), contents.size(), 0) != std::ssize(contents))
        fail("cannot write a file in memory", "");
    return fmt::format("/proc/self/fd/{}", descriptor);
}

} // namespace

void run(std::span<const u8> input) {
    const std::filesystem::path file = file_of(std::string(input.begin(), input.end()));
    std::vector<u64> shape, shape_again;
    RawBuffer array;
    try {
        array = io::read_npy(file, io::npy_element(file), &shape);
        // Also as a type that it may not hold.
        io::read_npy(file, static_cast<Scalar>(input.size() % scalar_table.size()));
    } catch (const InputError&) {
        if (array.bytes().data() == nullptr) return;
    }
    if (array.size() != std::accumulate(shape.begin(), shape.end(), u64{1}, std::multiplies()))
        fail("the array's size is not that of its shape", "");
    if (shape.size() > io::most_axes) return;
    const std::string data(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
    const RawBuffer again =
        io::read_npy(file_of(io::npy_header(array.element(), shape) + data), array.element(), &shape_again);
    if (shape_again != shape || !std::ranges::equal(again.bytes(), array.bytes()))
        fail("the array has changed", "");
}

} // namespace cuberef::harness
