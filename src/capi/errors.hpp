#pragma once

#include <cuberef/cuberef.h>

#include <span>
#include <string_view>

namespace cuberef::capi {

/// Keeps the message of the exception in flight for `cuberef_last_error`, and gives its status.
cuberef_status record_exception() noexcept;

/// The body of a function that can fail.
template <class Body>
cuberef_status guarded(const Body& body) noexcept {
    try {
        body();
        return CUBEREF_OK;
    } catch (...) {
        return record_exception();
    }
}

[[noreturn]] void reject_null(std::string_view name);

/// Throws `InputError` for a null pointer.
template <class T>
T* required(T* pointer, std::string_view name) {
    if (pointer == nullptr) reject_null(name);
    return pointer;
}

template <class T>
std::span<const T> required(const T* first, std::size_t count, std::string_view name) {
    return {count > 0 ? required(first, name) : first, count};
}

/// Where a new handle goes. It is null if the call fails.
template <class T>
T*& result(T** place, std::string_view name) {
    return *required(place, name) = nullptr;
}

/// How an array is returned to C.
template <class T>
const T* listed(std::span<const T> items, std::size_t* count) noexcept {
    if (count != nullptr) *count = items.size();
    return items.data();
}

} // namespace cuberef::capi
