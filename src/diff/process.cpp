#include "diff/process.hpp"

#include <fmt/core.h>

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

namespace cuberef::differ {

int require(long result, std::string_view action) {
    if (result < 0) throw LaunchError(fmt::format("error: cannot {}: {}", action, std::strerror(errno)));
    return static_cast<int>(result);
}

Descriptor::~Descriptor() {
    if (is_open()) close(number_);
}

std::pair<Descriptor, Descriptor> socket_pair() {
    std::array<int, 2> ends{};
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connect to a backend");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void Deadline::await(std::span<pollfd> events) const {
    constexpr double longest_wait = 3600;
    for (int ready = 0; ready <= 0;) {
        const Seconds left = timeout_ - (std::chrono::steady_clock::now() - start_);
        if (left.count() <= 0)
            throw BackendError(Failure::Hang,
                               fmt::format("it gave no results in {} s, and was stopped", timeout_.count()));
        ready = poll(events.data(), events.size(),
                     static_cast<int>(std::ceil(1000 * std::min(left.count(), longest_wait))));
        if (errno != EINTR) require(ready, "wait for a backend");
    }
}

void Deadline::await(const Descriptor& descriptor, short events) const {
    pollfd wanted{descriptor.get(), events, 0};
    await({&wanted, 1});
}

std::string describe_end(int status) {
    if (WIFSIGNALED(status))
        return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return fmt::format("exited with status {}", WEXITSTATUS(status));
}

} // namespace cuberef::differ
