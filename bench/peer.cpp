#include "channel.hpp"
#include "contender.hpp"

#include <fmt/core.h>

#include <spawn.h>
#include <sys/wait.h>

#include <fstream>
#include <sstream>
#include <thread>

namespace cuberef::bench {
namespace {

namespace fs = std::filesystem;

/// A child process, whose stdout goes to our stderr. It is waited for at the end of its life.
class Process {
public:
    /// Throws `std::system_error` if there is no such program.
    explicit Process(std::vector<std::string> command, const Channel* channel = nullptr) {
        std::vector<char*> words;
        words.reserve(command.size() + 1);
        for (std::string& word : command)
            words.push_back(word.data());
        words.push_back(nullptr);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
        if (channel) posix_spawn_file_actions_adddup2(&actions, channel->socket(), runner_socket);
        const int error = posix_spawnp(&id_, words[0], &actions, nullptr, words.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() { waitpid(id_, nullptr, 0); }

private:
    pid_t id_ = 0;
};

fs::path cache_folder() {
    if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache) return cache;
    const char* home = std::getenv("HOME");
    if (!home) throw std::runtime_error("neither XDG_CACHE_HOME nor HOME is set");
    return fs::path(home) / ".cache";
}

constexpr std::string_view vendors_folder = "etc/OpenCL/vendors";

/// The peer's conda environment, made on first use. In a shared one, the solver would pick PoCL 1.3.
fs::path install(const std::string& name) {
    const fs::path prefix = cache_folder() / "cuberef-peers" / name;
    if (fs::exists(prefix / vendors_folder)) return prefix;
    const std::string package = name == "intel" ? "intel-opencl-rt=2026.2" : "pocl-cpu=7.1";
    fmt::print(stderr, "{} is not in {}; asking micromamba for it\n", package, prefix.string());
    {
        const Process installer({"micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                                 "--override-channels", "--channel", "conda-forge", package});
    }
    if (!fs::exists(prefix / vendors_folder))
        throw std::runtime_error("micromamba did not install " + package);
    return prefix;
}

std::array<int, 2> socket_pair() {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
        throw std::system_error(errno, std::generic_category(), "socketpair");
    return sockets;
}

std::array<std::size_t, 3> extents(Dim3 dim) {
    return {dim.x, dim.y, dim.z};
}

std::string text_of(const fs::path& file) {
    std::ostringstream text;
    text << std::ifstream(file).rdbuf();
    return text.str();
}

/// A file that starts with KERNEL is in shorthand, and stands for both NAME.cl and NAME.int.cl.
std::string program_text(const fs::path& source, Dim3 dim) {
    const bool with_int = !fs::exists(source);
    std::string text = text_of(with_int ? source.parent_path() / source.stem().stem() += ".cl" : source);
    if (!text.starts_with("KERNEL")) return text;
    return fmt::format("typedef {} Index;\n"
                       "#define KERNEL __kernel __attribute__((reqd_work_group_size({}, {}, {})))\n"
                       "#define IN(T, name) __global const T* restrict name, Index name##_len\n"
                       "#define OUT(T, name) __global T* restrict name, Index name##_len\n"
                       "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n{}",
                       with_int ? "int" : "uint", dim.x, dim.y, dim.z, text);
}

class Peer : public Contender {
public:
    /// `command` is what starts the runner in the peer's environment.
    explicit Peer(std::vector<std::string> command, std::array<int, 2> sockets = socket_pair())
        : channel_(sockets[0]) {
        {
            const Channel far_end(sockets[1]);
            command.emplace_back(CUBEREF_OPENCL_RUNNER);
            runner_.emplace(std::move(command), &far_end);
        }
        await_reply();
        version_ = channel_.receive_block();
    }

    std::string version() const override { return version_; }

    std::vector<fs::path> sources(const fs::path& cube_file) const override {
        const fs::path plain = cube_file.parent_path() / "opencl" / cube_file.stem() += ".cl";
        if (!fs::exists(plain)) return {};
        const fs::path with_int = fs::path(plain).replace_extension(".int.cl");
        if (fs::exists(with_int) || text_of(plain).starts_with("KERNEL")) return {plain, with_int};
        return {plain};
    }

    Entry start(const fs::path& source, const Workload& workload, Outputs& outputs) override {
        const double compile_time =
            load(program_text(source, workload.dim), workload, workload.cubes, outputs);
        const auto timing = [&](Request request) {
            return [this, request, number = started_ - 1, cubes = workload.cubes] {
                return time(number, cubes, request);
            };
        };
        return {source.filename(), compile_time, timing(Request::Time), timing(Request::RoundTrip)};
    }

    void clear() override {
        started_ = 0;
        channel_.send(Request::Clear);
        await_reply();
    }

protected:
    /// Compiles the source and launches `cubes` of it. Returns the compile time.
    double load(const std::string& source, const Workload& workload, Dim3 cubes, Outputs& outputs) {
        const auto parameters = workload.program.kernel().parameters();
        channel_.send(Request::Start);
        channel_.send_text(source);
        channel_.send_text(workload.program.kernel().name());
        channel_.send(Geometry{extents(cubes), extents(workload.dim), parameters.size()});
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const Role as_buffer = parameters[i].is_mutable ? Role::Output : Role::Input;
            channel_.send(
                ParameterHeader{parameters[i].is_buffer ? as_buffer : Role::Scalar,
                                static_cast<u32>(workload.inputs[i].size() / parameters[i].type.lanes)});
            channel_.send_block(workload.inputs[i].bytes());
        }

        await_reply();
        const auto compile_time = channel_.receive<double>();
        for (const Parameter& parameter : parameters)
            if (parameter.is_mutable) outputs.push_back(channel_.receive_block());
        ++started_;
        return compile_time;
    }

    /// Launches `cubes` of the kernel that was loaded as `number`.
    double time(std::size_t number, Dim3 cubes, Request request = Request::Time) const {
        channel_.send(request);
        channel_.send(number);
        channel_.send(extents(cubes));
        await_reply();
        return channel_.receive<double>();
    }

private:
    void await_reply() const {
        if (const std::string error = channel_.receive_block(); !error.empty())
            throw std::runtime_error(error);
    }

    // In this order: the runner ends when the channel closes, and is then waited for.
    std::optional<Process> runner_;
    Channel channel_;
    std::string version_;
    std::size_t started_ = 0;
};

/// A whole launch takes it minutes, so it runs more and more of the cubes, and the rest is extrapolated.
class Oclgrind final : public Peer {
public:
    Oclgrind() : Peer({"oclgrind", "--data-races", "--global-mem-size", "4000000000"}) {}

    std::string version() const override {
        return Peer::version().substr(0, Peer::version().find(',')) + " --data-races";
    }

    /// It has no sub-groups.
    std::vector<fs::path> sources(const fs::path& cube_file) const override {
        std::vector<fs::path> found = Peer::sources(cube_file);
        found.resize(found.empty() || text_of(found[0]).contains("sub_group") ? 0 : 1);
        return found;
    }

    Entry start(const fs::path& source, const Workload& workload, Outputs& /*incomplete*/) override {
        constexpr double enough_milliseconds = 1500;
        const Dim3 all = workload.cubes;
        // Each cube must do what it does in the whole launch.
        const std::string geometry =
            fmt::format("#define get_num_groups(axis) ((size_t)((axis) == 0 ? {} : (axis) == 1 ? {} : {}))\n"
                        "#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))\n",
                        all.x, all.y, all.z);
        const Dim3 fewest(std::min(all.x, std::max(1U, std::thread::hardware_concurrency())));
        Outputs unused;
        const double compile_time =
            load(geometry + program_text(source, workload.dim), workload, fewest, unused);
        const double base = time(0, fewest);
        Dim3 sample = fewest;
        double taken = base;
        while (sample.volume() < all.volume() && taken - base < std::max(enough_milliseconds, base)) {
            if (sample.x < all.x)
                sample.x = std::min(all.x, 4 * sample.x);
            else if (sample.y < all.y)
                sample.y = std::min(all.y, 4 * sample.y);
            else
                sample.z = std::min(all.z, 4 * sample.z);
            taken = time(0, sample);
        }
        if (sample.volume() < all.volume())
            taken += (taken - base) * static_cast<double>(all.volume() - sample.volume()) /
                     static_cast<double>(sample.volume() - fewest.volume());
        clear();
        return {source.filename(), compile_time, [taken] { return taken; }};
    }
};

} // namespace

std::unique_ptr<Contender> make_peer(const std::string& name) {
    if (name == "oclgrind") return std::make_unique<Oclgrind>();
    const fs::path prefix = install(name);
    // Without its cache, PoCL's compile time is that of a kernel it has not seen.
    return std::make_unique<Peer>(
        std::vector<std::string>{"env", "OCL_ICD_VENDORS=" + (prefix / vendors_folder).string(),
                                 "LD_LIBRARY_PATH=" + (prefix / "lib").string(), "POCL_KERNEL_CACHE=0"});
}

} // namespace cuberef::bench
