#pragma once

#include "diff/process.hpp"

namespace cuberef::differ {

/// Values sent between two copies of one program, so their layout needs no format.
class Channel {
public:
    /// The other end has gone.
    struct Closed {};

    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

    /// Past it, a call that has to wait throws `BackendError`.
    void set_deadline(Deadline deadline) { deadline_ = deadline; }

    /// What is put may wait for `flush`.
    void put_bytes(std::span<const std::byte> bytes);
    void flush();
    void take_bytes(std::span<std::byte> bytes);

    template <class T>
    void put(const T& value) {
        if constexpr (std::ranges::range<T>) {
            put(value.size());
            put_bytes(std::as_bytes(std::span(value)));
        } else {
            put_bytes(std::as_bytes(std::span(&value, 1)));
        }
    }

    template <class T>
    T take() {
        T value{};
        if constexpr (std::ranges::range<T>) {
            value.resize(take<std::size_t>());
            take_bytes(std::as_writable_bytes(std::span(value)));
        } else {
            take_bytes(std::as_writable_bytes(std::span(&value, 1)));
        }
        return value;
    }

private:
    void send_all(std::span<const std::byte> bytes);
    std::size_t receive_some(std::span<std::byte> room);

    static constexpr std::size_t buffer_bytes = 1 << 16;

    Descriptor socket_;
    Deadline deadline_;
    std::vector<std::byte> outgoing_;
    std::vector<std::byte> incoming_ = std::vector<std::byte>(buffer_bytes);
    std::span<const std::byte> unread_;
};

} // namespace cuberef::differ
