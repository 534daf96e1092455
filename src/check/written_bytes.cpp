#include "check/written_bytes.hpp"

#include "check/marks.hpp"

#include <algorithm>
#include <mutex>

namespace cuberef::check {
namespace {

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
        const u64 offset = argument.history_offset();
        const u64 bytes = argument.size() * size_of(argument.element());
        if (!history->storage && are_marked(*history, offset, offset + bytes)) continue;
        for (u32 i = 0; i < subject.kernel.memories.size() && subject.kernel.memories[i].is_parameter();
             ++i) {
            if (subject.bindings[i].data != argument.data() || subject.bindings[i].bytes > bytes) continue;
            incomplete_[i] = true;
            buffers_.resize(std::max<std::size_t>(buffers_.size(), i + 1));
            buffers_[i] = {history, offset, argument.element()};
        }
        // Launches on other threads may read the same buffer.
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        history->written.resize(mark_words(history->bytes));
    }
}

bool WrittenBytes::is_unwritten(u32 parameter, u64 byte) const {
    const auto [history, offset, element] = buffers_[parameter];
    if (are_marked(*history, offset + byte, offset + byte + 1)) return false;
    const std::span contents(subject_.bindings[parameter].data + byte / size_of(element) * size_of(element),
                             size_of(element));
    return !history->exposed ||
           std::ranges::all_of(contents, [](std::byte held) { return held == std::byte{0xFF}; });
}

void WrittenBytes::ask(const interp::ProbeEvent& event, const Site& site) const {
    const u64 size = site.type.bytes();
    const u64 count = subject_.bytes_of(site.memory) / size;
    const Tracked& buffer = buffers_[site.memory];
    event.active.for_each_unit([&](u32 unit) {
        const u64 index = event.operand(0, unit);
        const u64 start = buffer.offset + index * size;
        u64 lanes = 0;
        if (index < count && !are_marked(*buffer.history, start, start + size))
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
    const Tracked& buffer = buffers_[site.memory];
    const auto mark_run = [&] {
        set_marks(*buffer.history, buffer.offset + first * size, buffer.offset + last * size);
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
    const Tracked& buffer = buffers_[parameter];
    const u64 end = buffer.offset + subject_.bytes_of(parameter);
    return std::as_writable_bytes(
        std::span(buffer.history->written).first((end + 63) / 64).subspan(buffer.offset / 64));
}

void WrittenBytes::note_complete() const {
    for (const Tracked& buffer : buffers_)
        if (runtime::BufferHistory* history = buffer.history;
            history != nullptr && history->storage && are_marked(*history, 0, history->bytes))
            history->complete = true;
}

} // namespace cuberef::check
