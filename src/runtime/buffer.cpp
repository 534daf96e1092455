#include <cuberef/buffer.hpp>

#include <fmt/core.h>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace cuberef {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::size_t physical_memory() {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

} // namespace

RawBuffer::RawBuffer(Scalar element, std::size_t count)
    : history_(std::make_shared<runtime::BufferHistory>()), count_(count), element_(element) {
    // Asking first, because a system that overcommits would agree, and then kill the process.
    static const std::size_t available = physical_memory();
    if (count > available / size_of(element))
        throw LaunchError(
            fmt::format("error: a buffer of {} {} elements does not fit the machine's {} bytes of memory",
                        count, to_string(element), available));
    const std::size_t bytes = count * size_of(element);
    const std::size_t alignment = bytes >= huge_page ? huge_page : cache_line;
    const std::size_t reserved = std::max(cache_line, (bytes + alignment - 1) / alignment * alignment);
    storage_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, reserved)), std::free);
    if (!storage_) throw LaunchError(fmt::format("error: out of memory for a buffer of {} bytes", bytes));
    if (alignment == huge_page) madvise(storage_.get(), reserved, MADV_HUGEPAGE);
    std::memset(storage_.get(), 0xFF, bytes);
}

RawBuffer RawBuffer::with_metadata(std::span<const u64> words) const {
    RawBuffer tensor = *this;
    tensor.metadata_.assign(words.begin(), words.end());
    return tensor;
}

} // namespace cuberef
