#include "sandbox.hpp"

#include <cuberef/device.hpp>

#include <fmt/core.h>

#include <sys/mman.h>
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

std::byte* map_inaccessible(std::size_t bytes) {
    void* mapping = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapping != MAP_FAILED, "mmap");
    return static_cast<std::byte*>(mapping);
}

/// It lasts until the child process ends.
std::vector<Argument> make_ballast(Variant variant) {
    if (variant.ballast == Variant::None) return {};
    const std::size_t bytes = variant.ballast_bytes();
    const std::byte* memory = map_inaccessible(bytes + 1);
    return {{Scalar::U8, memory, bytes, true},
            {Scalar::U8, variant.ballast == Variant::Overlapping ? memory : memory + bytes, 1, false}};
}

/// A copy of a buffer on pages of its own, between inaccessible ones. The rest of its pages holds a pattern.
class Fenced {
public:
    Fenced(std::span<const std::byte> contents, bool against_end, bool writable) {
        const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        const std::size_t open_size = (contents.size() + page - 1) / page * page;
        open_ = {map_inaccessible(open_size + 2 * fence) + fence, open_size};
        bytes_ = against_end ? open_.last(contents.size()) : open_.first(contents.size());
        rest_ = against_end ? open_.first(open_size - contents.size()) : open_.subspan(contents.size());
        protect(PROT_READ | PROT_WRITE);
        std::ranges::copy(contents, bytes_.begin());
        std::ranges::fill(rest_, pattern);
        if (!writable) protect(PROT_READ);
    }
    Fenced(const Fenced&) = delete;
    Fenced& operator=(const Fenced&) = delete;
    ~Fenced() { munmap(open_.data() - fence, open_.size() + 2 * fence); }

    std::span<const std::byte> bytes() const { return bytes_; }
    bool rest_is_intact() const {
        return std::string_view(reinterpret_cast<char*>(rest_.data()), rest_.size())
                   .find_first_not_of(char(pattern)) == std::string_view::npos;
    }

private:
    static constexpr std::size_t fence = std::size_t{16} << 20;
    static constexpr std::byte pattern{0x5A};

    void protect(int access) const { require(mprotect(open_.data(), open_.size(), access) == 0, "mprotect"); }

    std::span<std::byte> open_, bytes_, rest_;
};

std::string launch_fenced(const Device& device, const Program& program, const std::vector<RawBuffer>& inputs,
                          const Geometry& geometry, const std::vector<Argument>& ballast, bool against_end,
                          const Judge& judge) {
    const auto parameters = program.kernel().parameters();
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
    device.launch(program.kernel(), geometry.cubes, geometry.dim, std::span<const Argument>(arguments));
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

std::string launch_in_sandbox(const Program& program, const std::vector<RawBuffer>& inputs,
                              const Geometry& geometry, Variant variant, DeviceOptions options,
                              const Judge& judge) {
    options.plane = geometry.plane;
    return in_child_process([&] {
        const Device device(options);
        const std::vector<Argument> ballast = make_ballast(variant);
        const std::string complaint = launch_fenced(device, program, inputs, geometry, ballast, true, judge);
        return complaint.empty() ? launch_fenced(device, program, inputs, geometry, ballast, false, judge)
                                 : complaint;
    });
}

u64 bits_at(std::span<const std::byte> buffer, std::size_t width, std::size_t index) {
    u64 bits = 0;
    std::memcpy(&bits, &buffer[index * width], width);
    return bits;
}

} // namespace cuberef::test
