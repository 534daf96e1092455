#pragma once

#include "interp/program.hpp"

#include <cuberef/buffer.hpp>

/// The bits of `BufferHistory::written`, for the bytes from `begin` up to `end`. Any thread may use them.
namespace cuberef::check {

constexpr u64 mark_words(u64 bytes) {
    return bytes / 64 + 1;
}

/// Calls `visit` with each word of marks that the range touches, and the range's bits in it.
template <class Visitor>
void for_each_word(runtime::BufferHistory& history, u64 begin, u64 end, Visitor visit) {
    for (u64 word = begin / 64; word * 64 < end; ++word)
        visit(std::atomic_ref(history.written[word]),
              interp::units_before(end, word) & ~interp::units_before(begin, word));
}

inline bool are_marked(runtime::BufferHistory& history, u64 begin, u64 end) {
    u64 missing = 0;
    for_each_word(history, begin, end, [&](std::atomic_ref<u64> word, u64 bits) {
        missing |= bits & ~word.load(std::memory_order_relaxed);
    });
    return missing == 0;
}

inline void set_marks(runtime::BufferHistory& history, u64 begin, u64 end) {
    for_each_word(history, begin, end, [](std::atomic_ref<u64> word, u64 bits) {
        if (bits == ~u64{0})
            word.store(bits, std::memory_order_relaxed);
        else if ((bits & ~word.load(std::memory_order_relaxed)) != 0)
            word.fetch_or(bits, std::memory_order_relaxed);
    });
}

inline void clear_marks(runtime::BufferHistory& history, u64 begin, u64 end) {
    for_each_word(history, begin, end, [](std::atomic_ref<u64> word, u64 bits) {
        if ((bits & word.load(std::memory_order_relaxed)) != 0)
            word.fetch_and(~bits, std::memory_order_relaxed);
    });
}

/// The marks that a copy of these bytes would have.
inline std::vector<u64> marks_from(const runtime::BufferHistory& history, u64 offset, u64 bytes) {
    if (history.written.empty()) return {};
    const auto from = std::span(history.written).subspan(offset / 64);
    const u64 shift = offset % 64;
    std::vector<u64> marks(mark_words(bytes));
    for (std::size_t i = 0; i < marks.size(); ++i)
        marks[i] = from[i] >> shift | (shift > 0 && i + 1 < from.size() ? from[i + 1] << (64 - shift) : 0);
    return marks;
}

} // namespace cuberef::check
