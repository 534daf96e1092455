#include "diff/shell.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>

namespace cuberef::differ {
namespace {

constexpr std::size_t kept_output = 2000;
constexpr int status_descriptor = 3;

/// It reports the command's status on descriptor 3. Its first line kills the process group once the other
/// end of that descriptor closes, as it does however this process ends.
constexpr const char* supervisor = R"sh(
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
/bin/sh -c "$1"' "$@"' sh "$2" 3>&-
echo $? >&3
)sh";

class ProcessGroup {
public:
    ProcessGroup(const std::string& command, const std::string& argument, Descriptor output,
                 Descriptor status) {
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
        posix_spawn_file_actions_adddup2(&files, status.get(), status_descriptor);
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
        const std::array<const char*, 7> words{
            "sh", "-c", supervisor, "sh", command.c_str(), argument.c_str()};
        const int error = posix_spawn(&leader_, "/bin/sh", &files, &attributes,
                                      const_cast<char* const*>(words.data()), environ);
        posix_spawn_file_actions_destroy(&files);
        posix_spawnattr_destroy(&attributes);
        errno = error;
        require(-error, "start /bin/sh");
    }
    ~ProcessGroup() {
        kill(-leader_, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(leader_, nullptr, 0));
    }
    ProcessGroup(const ProcessGroup&) = delete;
    ProcessGroup& operator=(const ProcessGroup&) = delete;

private:
    pid_t leader_ = 0;
};

/// Empty at the end.
std::string read_some(const Descriptor& from) {
    std::string text(1 << 16, '\0');
    text.resize(
        require(TEMP_FAILURE_RETRY(read(from.get(), text.data(), text.size())), "read from a backend"));
    return text;
}

} // namespace

ShellOutcome run_in_shell(const std::string& command, const std::string& argument, Seconds timeout) {
    // A pipe, since a program cannot open /dev/stderr if that is a socket.
    std::array<int, 2> ends{};
    require(pipe2(ends.data(), O_CLOEXEC), "connect to a backend");
    const Descriptor output(ends[0]);
    Descriptor output_end(ends[1]);
    auto [status, status_end] = socket_pair();
    const ProcessGroup group(command, argument, std::move(output_end), std::move(status_end));

    const Deadline deadline(timeout);
    ShellOutcome outcome{.status = 128 + SIGKILL};
    std::array<pollfd, 2> events{{{output.get(), POLLIN, 0}, {status.get(), POLLIN, 0}}};
    do {
        deadline.await(events);
        if (events[0].revents == 0) continue;
        const std::string piece = read_some(output);
        if (piece.empty()) events[0].fd = -1;
        outcome.output += piece;
        outcome.output.erase(0, outcome.output.size() - std::min(outcome.output.size(), kept_output));
    } while (events[1].revents == 0);
    const std::string reported = read_some(status);
    std::from_chars(reported.data(), reported.data() + reported.size(), outcome.status);
    outcome.output.erase(outcome.output.find_last_not_of(" \r\n") + 1);
    return outcome;
}

} // namespace cuberef::differ
