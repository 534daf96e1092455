#include "capi/errors.hpp"
#include "capi/handles.hpp"

using namespace cuberef;
using namespace cuberef::capi;

std::optional<std::size_t> cuberef_history::offset_of(const void* part, std::size_t bytes) const {
    // An address before the start wraps past any size.
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(part) - start;
    if (offset > written.bytes() || bytes > written.bytes() - offset) return std::nullopt;
    return offset;
}

cuberef_status cuberef_history_create(const void* data, size_t bytes, cuberef_history** history) {
    return guarded([&] {
        cuberef_history*& made = result(history, "history");
        made = new cuberef_history{reinterpret_cast<std::uintptr_t>(data), WriteHistory(bytes)};
    });
}

void cuberef_history_clear(cuberef_history* history) {
    if (history) history->written.mark_unwritten(0, history->written.bytes());
}

cuberef_status cuberef_history_mark_written(cuberef_history* history, const void* data, size_t bytes) {
    return guarded([&] {
        const std::optional<std::size_t> offset = required(history, "history")->offset_of(data, bytes);
        if (!offset) throw InputError("error: those bytes lie outside the memory of the history");
        history->written.mark_written(*offset, bytes);
    });
}

void cuberef_history_free(cuberef_history* history) {
    delete history;
}
