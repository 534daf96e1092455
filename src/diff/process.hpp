#pragma once

#include <cuberef/backend.hpp>

#include <poll.h>

#include <utility>

/// What the backends that run in other processes share.
namespace cuberef::differ {

using Seconds = std::chrono::duration<double>;

/// Throws `LaunchError` with the system's reason if `result` is negative.
int require(long result, std::string_view action);

class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int get() const { return number_; }
    bool is_open() const { return number_ >= 0; }

private:
    int number_;
};

/// Two connected ends, which a program that is started does not inherit.
std::pair<Descriptor, Descriptor> socket_pair();

class Deadline {
public:
    /// One that never comes.
    Deadline() = default;
    explicit Deadline(Seconds timeout) : timeout_(timeout) {}

    /// Waits for any of the events. Throws the `BackendError` of a hang once the deadline has passed.
    void await(std::span<pollfd> events) const;
    void await(const Descriptor& descriptor, short events) const;

private:
    Seconds timeout_ = Seconds::max();
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// "was killed by signal 11 (Segmentation fault)", or "exited with status 3", for a `waitpid` status.
std::string describe_end(int status);

} // namespace cuberef::differ
