#pragma once

#include <cuberef/error.hpp>
#include <cuberef/type.hpp>

#include <atomic>
#include <cstring>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace cuberef {

namespace runtime {
class QueuedArguments;
struct QueuedUses;

/// What memory remembers between launches.
struct BufferHistory : std::enable_shared_from_this<BufferHistory> {
    /// Waits for the queued launches that write the memory and, `to_write`, for those that read it.
    /// Throws `LaunchError` if it is the output of one that failed.
    void settle(bool to_write) {
        if (unsettled.load(std::memory_order_acquire)) await_queues(to_write);
    }
    void await_queues(bool to_write);

    /// A `RawBuffer`'s memory; null for the caller's, which only `written` describes.
    std::shared_ptr<std::byte> storage;
    std::size_t bytes = 0;
    /// The host, or a launch without the checker, may have written anywhere.
    std::atomic<bool> exposed{false};
    /// Every element counts as written.
    std::atomic<bool> complete{false};
    /// A bit for each byte that a checked launch has written. A buffer's is empty before the first.
    std::vector<u64> written;
    std::atomic<bool> unsettled{false};
    std::shared_ptr<QueuedUses> queued;
};
} // namespace runtime

/// Aligned memory whose element type is known at run time. Copies share it.
class RawBuffer {
public:
    RawBuffer() = default;
    /// `count` scalars that nothing has written: every byte is 0xFF. Throws `LaunchError` without memory.
    RawBuffer(Scalar element, std::size_t count);

    Scalar element() const { return element_; }
    /// In scalars, not lines.
    std::size_t size() const { return count_; }
    /// Waits for the queued launches that use it. Throws `LaunchError` if it is the output of one that
    /// failed.
    std::span<std::byte> bytes() const {
        if (!history_) return {};
        history_->settle(true);
        if (!history_->exposed.load(std::memory_order_relaxed)) history_->exposed = true;
        return {history_->storage.get(), history_->bytes};
    }
    /// Waits likewise, and makes the output of a failed launch usable again, with whatever it holds.
    void forget_failure() const;
    /// Tells the checker that the host has given every element a value.
    void mark_written() const { history_->complete = true; }

    /// The same memory, described as a tensor by a copy of `words`. `Program` makes its tensors so.
    RawBuffer with_metadata(std::span<const u64> words) const;
    std::span<const u64> metadata() const { return metadata_; }

private:
    friend class Argument;
    std::shared_ptr<runtime::BufferHistory> history_;
    std::vector<u64> metadata_;
    std::size_t count_ = 0;
    Scalar element_ = Scalar::U8;
};

/// A `RawBuffer` of T, which the host reads and writes as a range.
template <Element T>
class Buffer {
public:
    using value_type = T;
    using const_iterator = const T*;

    explicit Buffer(std::size_t count = 0) : raw_(scalar_of<T>, count) {}
    explicit Buffer(RawBuffer raw) : raw_(std::move(raw)) {
        if (raw_.element() != scalar_of<T>)
            throw InputError("the buffer holds " + to_string(raw_.element()) + ", not " +
                             to_string(scalar_of<T>));
    }

    T* data() const { return reinterpret_cast<T*>(raw_.bytes().data()); }
    std::size_t size() const { return raw_.size(); }
    T* begin() const { return data(); }
    T* end() const { return data() + size(); }
    T& operator[](std::size_t index) const { return data()[index]; }
    const RawBuffer& raw() const { return raw_; }

private:
    RawBuffer raw_;
};

/// Which bytes of memory that the caller owns, such as a pool, have been written. With it the checker finds
/// reads of the others. Copies share it, on any thread.
class WriteHistory {
public:
    /// Nothing is written yet.
    explicit WriteHistory(std::size_t bytes);

    std::size_t bytes() const { return history_->bytes; }
    /// For what the host writes, and for a part that is handed out anew. Both throw `InputError` past the
    /// end.
    void mark_written(std::size_t offset, std::size_t bytes) const;
    void mark_unwritten(std::size_t offset, std::size_t bytes) const;

private:
    friend class Argument;
    std::shared_ptr<runtime::BufferHistory> history_;
};

/// Contiguous elements: a `Buffer`, `std::vector`, `std::span`, `std::array` or the like.
template <class R>
concept ElementRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Element<std::ranges::range_value_t<R>>;

/// One argument of a launch: a scalar by value, or a view of memory that is used in place.
class Argument {
public:
    template <Element T>
    Argument(T value) : Argument(scalar(scalar_of<T>, &value)) {}

    template <ElementRange R>
        requires(!std::is_same_v<std::remove_cvref_t<R>, Buffer<std::ranges::range_value_t<R>>>)
    Argument(R&& range) // NOLINT(bugprone-forwarding-reference-overload): the concept excludes Argument
        : Argument(scalar_of<std::ranges::range_value_t<R>>, std::ranges::data(range),
                   std::ranges::size(range),
                   !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>) {}

    Argument(const RawBuffer& buffer) : Argument(buffer.element(), nullptr, buffer.size(), true) {
        history_ = buffer.history_.get();
        if (history_ != nullptr) data_ = history_->storage.get();
    }

    template <Element T>
    Argument(const Buffer<T>& buffer) : Argument(buffer.raw()) {}

    /// `count` scalars at `data`.
    Argument(Scalar element, const void* data, std::size_t count, bool writable)
        : data_(data), count_(count), element_(element), is_buffer_(true), writable_(writable) {}

    /// A copy of the scalar at `value`.
    static Argument scalar(Scalar type, const void* value) {
        Argument argument(type, nullptr, 1, false);
        argument.is_buffer_ = false;
        std::memcpy(argument.value_.data(), value, size_of(type));
        return argument;
    }

    /// The same buffer as a tensor. `words` is borrowed too.
    Argument with_metadata(std::span<const u64> words) const {
        Argument tensor = *this;
        tensor.metadata_ = words;
        return tensor;
    }

    /// The same memory, as the bytes of `history` from `offset` on. `history` is borrowed too.
    /// Throws `InputError` for a scalar, a `Buffer`, or memory that reaches past the history's end.
    Argument with_history(const WriteHistory& history, std::size_t offset = 0) const;

    std::span<const u64> metadata() const { return metadata_; }
    Scalar element() const { return element_; }
    bool is_buffer() const { return is_buffer_; }
    bool is_writable() const { return writable_; }
    /// For a `Buffer` these wait for queued launches, and throw, as `BufferHistory::settle` says.
    const void* data() const { return settled(false); }
    void* data_to_write() const { return const_cast<void*>(settled(true)); }
    /// In scalars.
    std::size_t size() const { return count_; }
    /// Null for memory that has none.
    runtime::BufferHistory* history() const { return history_; }
    std::size_t history_offset() const { return history_offset_; }

private:
    friend class runtime::QueuedArguments;

    const void* settled(bool to_write) const {
        if (history_ != nullptr && !is_queued_) history_->settle(to_write);
        return is_buffer_ ? data_ : value_.data();
    }

    std::array<u64, 2> value_{};
    runtime::BufferHistory* history_ = nullptr;
    std::size_t history_offset_ = 0;
    std::span<const u64> metadata_;
    const void* data_;
    std::size_t count_;
    Scalar element_;
    bool is_buffer_;
    bool writable_;
    /// A queue has ordered this use itself.
    bool is_queued_ = false;
};

} // namespace cuberef
