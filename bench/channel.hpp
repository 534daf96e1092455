#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

/// How the benchmark talks to an OpenCL runner.
///
/// Each reply starts with an error text, and ends there unless that is empty. The runner's first reply is
/// unasked, and holds the name and version of its runtime. After that it serves these requests:
///
///     Start   source, kernel name, Geometry, each parameter's Role and bytes
///                 -> compile time, then the bytes of each Output after one launch
///     Time    the number of an earlier Start -> the time of one more launch
///     RoundTrip   the same -> the median wall time of `round_trips` launches
///     Clear   forgets all kernels
namespace cuberef::bench {

enum class Request : std::uint8_t { Start, Time, RoundTrip, Clear };
inline constexpr std::size_t round_trips = 2001;
enum class Role : std::uint8_t { Scalar, Input, Output };

struct Geometry {
    std::array<std::size_t, 3> cubes, dim;
    std::size_t parameters;
};

struct ParameterHeader {
    Role role;
    /// A buffer's, in lines.
    std::uint32_t length;
};

/// The descriptor on which a runner finds its end. Runtimes may print to stdout.
inline constexpr int runner_socket = 3;

class ChannelClosed : public std::runtime_error {
public:
    ChannelClosed() : std::runtime_error("its process ended") {}
};

/// Owns one end of a socket pair.
class Channel {
public:
    explicit Channel(int socket) : socket_(socket) {}
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() { close(socket_); }

    int socket() const { return socket_; }

    template <class T>
    void send(const T& value) const {
        write(std::as_bytes(std::span(&value, 1)));
    }

    void send_block(std::span<const std::byte> bytes) const {
        send(bytes.size());
        write(bytes);
    }

    void send_text(std::string_view text) const { send_block(std::as_bytes(std::span(text))); }

    template <class T>
    T receive() const {
        T value{};
        read(std::as_writable_bytes(std::span(&value, 1)));
        return value;
    }

    /// What `send_block` or `send_text` sent.
    std::string receive_block() const {
        std::string block(receive<std::size_t>(), '\0');
        read(std::as_writable_bytes(std::span(block)));
        return block;
    }

private:
    static std::size_t progress(ssize_t result) {
        if (result <= 0) throw ChannelClosed();
        return static_cast<std::size_t>(result);
    }

    void write(std::span<const std::byte> bytes) const {
        while (!bytes.empty())
            bytes = bytes.subspan(progress(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
    }

    void read(std::span<std::byte> bytes) const {
        while (!bytes.empty())
            bytes = bytes.subspan(progress(recv(socket_, bytes.data(), bytes.size(), 0)));
    }

    int socket_;
};

} // namespace cuberef::bench
