#include "diff/nursery.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace cuberef::differ {
namespace {

/// One byte that carries a descriptor to another process.
class Envelope {
public:
    Envelope() = default;
    Envelope(const Envelope&) = delete;
    Envelope& operator=(const Envelope&) = delete;

    long send(const Descriptor& socket, int enclosed) {
        cmsghdr& header = *static_cast<cmsghdr*>(message_.msg_control);
        header.cmsg_len = CMSG_LEN(sizeof enclosed);
        header.cmsg_level = SOL_SOCKET;
        header.cmsg_type = SCM_RIGHTS;
        std::memcpy(&control_[CMSG_LEN(0)], &enclosed, sizeof enclosed);
        return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &message_, MSG_NOSIGNAL));
    }

    /// Not open once the other end has gone.
    Descriptor receive(const Descriptor& socket) {
        int enclosed = -1;
        if (TEMP_FAILURE_RETRY(recvmsg(socket.get(), &message_, MSG_CMSG_CLOEXEC)) > 0)
            if (const cmsghdr* header = CMSG_FIRSTHDR(&message_))
                std::memcpy(&enclosed, CMSG_DATA(header), sizeof enclosed);
        return Descriptor(enclosed);
    }

private:
    char byte_ = 0;
    iovec part_{&byte_, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
    msghdr message_{.msg_iov = &part_,
                    .msg_iovlen = 1,
                    .msg_control = control_.data(),
                    .msg_controllen = control_.size()};
};

void prepare_for_workers() {
    // Ctrl-C and a batch system's SIGTERM reach the whole group, and must not look like a crash. When the
    // parent goes, so do its workers.
    for (const int request : {SIGINT, SIGTERM, SIGHUP})
        std::signal(request, SIG_IGN);
    // What a driver prints must not land in a report.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const rlimit no_core_files{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_files);
}

/// An exception ends the process, and never returns into the copy of the caller's code.
[[noreturn]] void tend(Descriptor control, const std::function<void(Descriptor)>& serve) noexcept {
    prepare_for_workers();
    while (true) {
        Descriptor connection = Envelope().receive(control);
        const pid_t worker = connection.is_open() ? fork() : -1;
        if (worker < 0) _exit(0);
        if (worker == 0) {
            control = Descriptor();
            serve(std::move(connection));
            _exit(0);
        }
        connection = Descriptor();
        char order = 0;
        TEMP_FAILURE_RETRY(recv(control.get(), &order, 1, 0));
        kill(worker, SIGKILL);
        int status = 0;
        TEMP_FAILURE_RETRY(waitpid(worker, &status, 0));
        send(control.get(), &status, sizeof status, MSG_NOSIGNAL);
    }
}

} // namespace

Nursery::Nursery(const std::function<void(Descriptor)>& serve) {
    auto [ours, theirs] = socket_pair();
    std::fflush(nullptr);
    process_ = require(fork(), "start a process for the backend");
    if (process_ == 0) {
        ours = Descriptor();
        tend(std::move(theirs), serve);
    }
    control_ = std::move(ours);
}

Nursery::~Nursery() {
    // Closing would not be enough, since later nurseries have copies of the descriptor.
    shutdown(control_.get(), SHUT_RDWR);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

Descriptor Nursery::start() {
    auto [ours, theirs] = socket_pair();
    require(Envelope().send(control_, theirs.get()), "start a worker for the backend");
    return std::move(ours);
}

int Nursery::stop() {
    const char order = 0;
    int status = 0;
    require(TEMP_FAILURE_RETRY(send(control_.get(), &order, 1, MSG_NOSIGNAL)), "stop the backend's worker");
    require(TEMP_FAILURE_RETRY(recv(control_.get(), &status, sizeof status, MSG_WAITALL)),
            "stop the backend's worker");
    return status;
}

} // namespace cuberef::differ
