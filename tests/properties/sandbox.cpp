#include "sandbox.hpp"

#include "support/fenced.hpp"

#include <fmt/core.h>

#include <sys/wait.h>
#include <unistd.h>

#include <deque>

namespace cuberef::test {
namespace {

/// Only a hang takes this long.
constexpr unsigned patience_seconds = 30;

void require(bool succeeded, const char* call) {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

/// It lasts until the child process ends.
std::vector<Argument> make_ballast(Variant variant) {
    if (variant.ballast == Variant::None) return {};
    const std::size_t bytes = variant.ballast_bytes();
    const std::byte* memory = map_inaccessible(bytes + 1);
    return {{Scalar::U8, memory, bytes, true},
            {Scalar::U8, variant.ballast == Variant::Overlapping ? memory : memory + bytes, 1, false}};
}

std::string launch_fenced(const Device& device, const Kernel& kernel, const std::vector<RawBuffer>& inputs,
                          const Geometry& geometry, const std::vector<Argument>& ballast, bool against_end,
                          const Judge& judge) {
    const auto parameters = kernel.parameters();
    std::deque<Fenced> copies;
    std::vector<std::span<const std::byte>> buffers;
    std::vector<Argument> arguments;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const bool writable = parameters[i].is_mutable;
        const auto bytes = copies.emplace_back(inputs[i].bytes(), against_end, writable).bytes();
        buffers.push_back(bytes);
        arguments.push_back(parameters[i].is_buffer
                                ? Argument(inputs[i].element(), bytes.data(), inputs[i].size(), writable)
                                : Argument::scalar(inputs[i].element(), bytes.data()));
    }
    arguments.insert(arguments.end(), ballast.begin(), ballast.end());
    device.launch(kernel, geometry.cubes, geometry.dim, std::span<const Argument>(arguments));
    for (std::size_t i = 0; i < copies.size(); ++i)
        if (!copies[i].rest_is_intact()) return "memory beside " + parameters[i].name + " was written";
    return judge(buffers);
}

std::string in_child_process(const std::function<std::string()>& task) {
    std::array<int, 2> ends{};
    require(pipe(ends.data()) == 0, "pipe");
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        alarm(patience_seconds);
        std::string complaint;
        try {
            complaint = task();
        } catch (const std::exception& error) {
            complaint = std::string("the launch threw: ") + error.what();
        }
        _exit(write(ends[1], complaint.data(), complaint.size()) < 0 ? 1 : 0);
    }
    close(ends[1]);
    std::string complaint;
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = read(ends[0], block.data(), block.size())) > 0;)
        complaint.append(block.data(), count);
    close(ends[0]);
    int status = 0;
    require(waitpid(child, &status, 0) == child, "waitpid");
    if (WIFSIGNALED(status))
        return fmt::format("the launch ended in a signal: {}", strsignal(WTERMSIG(status)));
    return status == 0 ? complaint : fmt::format("the launch exited with status {}", WEXITSTATUS(status));
}

} // namespace

std::string launch_in_sandbox(const Kernel& kernel, const std::vector<RawBuffer>& inputs,
                              const Geometry& geometry, Variant variant, DeviceOptions options,
                              const Judge& judge) {
    options.plane = geometry.plane;
    return in_child_process([&] {
        const Device device(options);
        const std::vector<Argument> ballast = make_ballast(variant);
        const std::string complaint = launch_fenced(device, kernel, inputs, geometry, ballast, true, judge);
        return complaint.empty() ? launch_fenced(device, kernel, inputs, geometry, ballast, false, judge)
                                 : complaint;
    });
}

u64 bits_at(std::span<const std::byte> buffer, std::size_t width, std::size_t index) {
    u64 bits = 0;
    std::memcpy(&bits, &buffer[index * width], width);
    return bits;
}

} // namespace cuberef::test
