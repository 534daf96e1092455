#include "diff/channel.hpp"

#include <sys/socket.h>

namespace cuberef::differ {

void Channel::put_bytes(std::span<const std::byte> bytes) {
    if (outgoing_.size() + bytes.size() <= buffer_bytes) {
        outgoing_.insert(outgoing_.end(), bytes.begin(), bytes.end());
        return;
    }
    flush();
    send_all(bytes);
}

void Channel::flush() {
    send_all(outgoing_);
    outgoing_.clear();
}

void Channel::take_bytes(std::span<std::byte> bytes) {
    while (!bytes.empty()) {
        if (unread_.empty() && bytes.size() >= buffer_bytes) {
            bytes = bytes.subspan(receive_some(bytes));
            continue;
        }
        if (unread_.empty()) unread_ = std::span(incoming_).first(receive_some(incoming_));
        const std::size_t count = std::min(bytes.size(), unread_.size());
        std::memcpy(bytes.data(), unread_.data(), count);
        bytes = bytes.subspan(count);
        unread_ = unread_.subspan(count);
    }
}

void Channel::send_all(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            bytes = bytes.subspan(sent);
        else if (errno != EAGAIN)
            throw Closed{};
        else
            deadline_.await(socket_, POLLOUT);
    }
}

std::size_t Channel::receive_some(std::span<std::byte> room) {
    deadline_.await(socket_, POLLIN);
    const ssize_t received = recv(socket_.get(), room.data(), room.size(), 0);
    if (received <= 0) throw Closed{};
    return received;
}

} // namespace cuberef::differ
