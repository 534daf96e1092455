#include <cuberef/buffer.hpp>

#include "check/marks.hpp"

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

/// A system that overcommits would agree to more than it has, and then kill the process.
void require_memory(std::size_t count, Scalar element) {
    static const std::size_t available = physical_memory();
    if (count > available / size_of(element))
        throw LaunchError(
            fmt::format("error: a buffer of {} {} elements does not fit the machine's {} bytes of memory",
                        count, to_string(element), available));
}

void require_inside(const runtime::BufferHistory& history, std::size_t offset, std::size_t bytes) {
    if (offset > history.bytes || bytes > history.bytes - offset)
        throw InputError(
            fmt::format("error: {} bytes at offset {} reach past the end of a history of {} bytes", bytes,
                        offset, history.bytes));
}

} // namespace

RawBuffer::RawBuffer(Scalar element, std::size_t count)
    : history_(std::make_shared<runtime::BufferHistory>()), count_(count), element_(element) {
    require_memory(count, element);
    const std::size_t bytes = history_->bytes = count * size_of(element);
    const std::size_t alignment = bytes >= huge_page ? huge_page : cache_line;
    const std::size_t reserved = std::max(cache_line, (bytes + alignment - 1) / alignment * alignment);
    auto* storage = static_cast<std::byte*>(std::aligned_alloc(alignment, reserved));
    if (storage == nullptr)
        throw LaunchError(fmt::format("error: out of memory for a buffer of {} bytes", bytes));
    history_->storage.reset(storage, std::free);
    if (alignment == huge_page) madvise(storage, reserved, MADV_HUGEPAGE);
    std::memset(storage, 0xFF, bytes);
}

RawBuffer RawBuffer::with_metadata(std::span<const u64> words) const {
    RawBuffer tensor = *this;
    tensor.metadata_.assign(words.begin(), words.end());
    return tensor;
}

WriteHistory::WriteHistory(std::size_t bytes) : history_(std::make_shared<runtime::BufferHistory>()) {
    const std::size_t words = check::mark_words(bytes);
    require_memory(words, Scalar::U64);
    history_->bytes = bytes;
    history_->written.resize(words);
}

void WriteHistory::mark_written(std::size_t offset, std::size_t bytes) const {
    require_inside(*history_, offset, bytes);
    check::set_marks(*history_, offset, offset + bytes);
}

void WriteHistory::mark_unwritten(std::size_t offset, std::size_t bytes) const {
    require_inside(*history_, offset, bytes);
    check::clear_marks(*history_, offset, offset + bytes);
}

Argument Argument::with_history(const WriteHistory& history, std::size_t offset) const {
    if (!is_buffer_) throw InputError("error: a scalar argument cannot have a history");
    if (history_ != nullptr && history_->storage) throw InputError("error: a Buffer has its own history");
    require_inside(*history.history_, offset, count_ * size_of(element_));
    Argument tracked = *this;
    tracked.history_ = history.history_.get();
    tracked.history_offset_ = offset;
    return tracked;
}

} // namespace cuberef
