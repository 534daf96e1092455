#include "check/written_bytes.hpp"

#include <algorithm>
#include <mutex>

namespace cuberef::check {
namespace {

/// Calls `visit` with each word of marks that a range of bytes touches, and the range's bits in it.
template <class Visitor>
void for_each_word(runtime::BufferHistory& history, u64 begin, u64 end, Visitor visit) {
    for (u64 word = begin / 64; word * 64 < end; ++word)
        visit(std::atomic_ref(history.written[word]),
              interp::units_before(end, word) & ~interp::units_before(begin, word));
}

bool are_marked(runtime::BufferHistory& history, u64 begin, u64 end) {
    u64 missing = 0;
    for_each_word(history, begin, end, [&](std::atomic_ref<u64> word, u64 bits) {
        missing |= bits & ~word.load(std::memory_order_relaxed);
    });
    return missing == 0;
}

/// A write that the checker did not see shows only in the contents. Among floats, all ones is a NaN that
/// nobody stores; among other types it is an ordinary value.
bool shows_unseen_writes(Scalar element) {
    return is_in(component_of(element), family::floating);
}

} // namespace

WrittenBytes::WrittenBytes(const Subject& subject) : subject_(subject) {
    for (const Argument& argument : subject.arguments) {
        runtime::BufferHistory* history = argument.history();
        if (history == nullptr || history->complete ||
            (history->exposed && !shows_unseen_writes(argument.element())))
            continue;
        for (u32 i = 0; i < subject.kernel.memories.size() && subject.kernel.memories[i].is_parameter();
             ++i) {
            if (subject.bindings[i].data != argument.data()) continue;
            incomplete_[i] = true;
            buffers_.resize(std::max<std::size_t>(buffers_.size(), i + 1));
            buffers_[i] = {history, argument.element()};
        }
        // Launches on other threads may read the same buffer.
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        history->written.resize(argument.size() * size_of(argument.element()) / 64 + 1);
    }
}

bool WrittenBytes::is_unwritten(u32 parameter, u64 byte) const {
    const auto [history, element] = buffers_[parameter];
    if (are_marked(*history, byte, byte + 1)) return false;
    const std::span contents(subject_.bindings[parameter].data + byte / size_of(element) * size_of(element),
                             size_of(element));
    return !history->exposed ||
           std::ranges::all_of(contents, [](std::byte held) { return held == std::byte{0xFF}; });
}

void WrittenBytes::ask(const interp::ProbeEvent& event, const Site& site) const {
    const u64 size = site.type.bytes();
    const u64 count = subject_.bytes_of(site.memory) / size;
    event.active.for_each_unit([&](u32 unit) {
        const u64 index = event.operand(0, unit);
        u64 lanes = 0;
        if (index < count && !are_marked(*buffers_[site.memory].history, index * size, (index + 1) * size))
            for (u64 byte = 0; byte < size; ++byte)
                if (is_unwritten(site.memory, index * size + byte))
                    lanes |= u64{1} << byte / size_of(site.type.scalar);
        event.machine.set(event.result, unit, lanes);
    });
}

void WrittenBytes::mark(const interp::ProbeEvent& event, const Site& site) const {
    const u64 size = site.type.bytes();
    const u64 count = subject_.bytes_of(site.memory) / size;
    // Neighbours are gathered into runs, since an atomic costs far more than a comparison.
    u64 first = 0;
    u64 last = 0;
    const auto mark_run = [&] {
        for_each_word(*buffers_[site.memory].history, first * size, last * size,
                      [](std::atomic_ref<u64> word, u64 bits) {
                          if (bits == ~u64{0})
                              word.store(bits, std::memory_order_relaxed);
                          else if ((bits & ~word.load(std::memory_order_relaxed)) != 0)
                              word.fetch_or(bits, std::memory_order_relaxed);
                      });
    };
    event.active.for_each_unit([&](u32 unit) {
        const u64 index = event.operand(0, unit);
        if (index >= count) return;
        if (index != last) {
            mark_run();
            first = index;
        }
        last = index + 1;
    });
    mark_run();
}

std::span<std::byte> WrittenBytes::marks(u32 parameter) const {
    return std::as_writable_bytes(std::span(buffers_[parameter].history->written));
}

void WrittenBytes::note_complete() const {
    for (u32 i = 0; i < buffers_.size(); ++i)
        if (incomplete_[i] && are_marked(*buffers_[i].history, 0, subject_.bytes_of(i)))
            buffers_[i].history->complete = true;
}

} // namespace cuberef::check
