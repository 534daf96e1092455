#include "diff/job.hpp"
#include "diff/shell.hpp"
#include "diff/temporary_folder.hpp"
#include "io/files.hpp"
#include "io/npy.hpp"
#include "io/tensors.hpp"

#include <fmt/format.h>

#include <sys/wait.h>

#include <csignal>
#include <numeric>

namespace cuberef {
namespace {

using namespace differ;
namespace fs = std::filesystem;

constexpr int protocol_version = 1;
constexpr int unsupported_status = 77;
/// A shell's, for a program that it may not run or cannot find.
constexpr int not_executable_status = 126, not_found_status = 127;

/// Indexed by `Bounds`. To a backend, `Validate` and `Strict` are `Checked`.
constexpr auto bounds_names =
    std::to_array<std::string_view>({"checked", "clamp", "unchecked", "checked", "checked"});

std::string extents_json(Dim3 extents) {
    return fmt::format("[{}, {}, {}]", extents.x, extents.y, extents.z);
}

/// Printed names are identifiers, so nothing here needs an escape.
std::string parameter_json(const Parameter& parameter, const std::string& name, const RawBuffer& input) {
    std::string fields = fmt::format(
        R"("name": "{0}", "type": "{1}", "lanes": {2}, "buffer": {3}, "count": {4}, "input": "in/{0}.npy")",
        name, to_string(parameter.type.scalar), parameter.type.lanes, parameter.is_buffer, input.size());
    if (parameter.is_mutable) fields += fmt::format(R"(, "output": "out/{}.npy")", name);
    if (parameter.has_metadata)
        fields += fmt::format(R"(, "shape": [{}], "strides": [{}], "metadata": [{}])",
                              fmt::join(io::shape_of(input), ", "), fmt::join(strides_of(input), ", "),
                              fmt::join(input.metadata(), ", "));
    return "    {" + fields + "}";
}

/// Puts a tensor's elements, given in row-major order, where its strides say.
void unpack(const RawBuffer& elements, const RawBuffer& tensor) {
    const Buffer<u64> places(tensor.size());
    std::iota(places.begin(), places.end(), u64{0});
    const std::size_t width = size_of(tensor.element());
    const std::byte* next = elements.bytes().data();
    for (const u64 place : Buffer<u64>(io::packed(places.raw().with_metadata(tensor.metadata())))) {
        std::memcpy(&tensor.bytes()[place * width], next, width);
        next += width;
    }
}

void read_output(const fs::path& file, const RawBuffer& buffer) {
    std::vector<u64> shape;
    const RawBuffer written = io::read_npy(file, buffer.element(), &shape);
    const bool is_flat = shape.size() == 1 && written.size() == buffer.size();
    if (!is_flat && !buffer.metadata().empty() && shape == io::shape_of(buffer))
        return unpack(written, buffer);
    if (written.size() != buffer.size())
        throw InputError(
            fmt::format("error: {} has {} elements, not {}", file.string(), written.size(), buffer.size()));
    std::ranges::copy(written.bytes(), buffer.bytes().begin());
}

class CommandBackend final : public Backend {
public:
    CommandBackend(std::string command, CommandOptions options)
        : command_(std::move(command)), options_(std::move(options)),
          device_({.threads = 1,
                   .plane = options_.traits.plane,
                   .profile = options_.traits.profile,
                   .bounds = options_.traits.bounds}) {
        if (command_.find_first_not_of(" \t\n") == std::string::npos)
            throw InputError("error: exec: needs a command, as in exec:./my_backend");
        if (options_.source && options_.source != Listing::Cuda && options_.source != Listing::OpenCl)
            throw InputError("error: a command can be sent CUDA or OpenCL source, and no other");
        options_.traits.plane = device_.options().plane;
    }

    std::string name() const override { return "exec:" + command_; }
    BackendTraits traits() const override { return options_.traits; }

    void launch(const Job& job) override {
        const JobText printed = print(job);
        const TemporaryFolder folder;
        write_request(job, printed, folder.path());
        const ShellOutcome outcome = run(folder.path(), job.patience);
        try {
            for (std::size_t i = 0; i < job.inputs.size(); ++i)
                if (job.kernel.parameters()[i].is_mutable)
                    read_output(folder.path() / "out" / (printed.name(i) + ".npy"), job.inputs[i]);
        } catch (const InputError& error) {
            // The folder's name differs on every run, and is gone by now.
            std::string cause = error.what();
            if (const std::size_t at = cause.find(folder.path()); at != std::string::npos)
                cause.erase(at, folder.path().native().size() + 1);
            throw BackendError(Failure::Error,
                               with_output("the command's output is unusable: " + cause, outcome));
        }
    }

private:
    static JobText print(const Job& job) {
        try {
            return JobText(job);
        } catch (const InputError& error) {
            throw Unsupported(error.what());
        }
    }

    static std::string with_output(const std::string& message, const ShellOutcome& outcome) {
        return outcome.output.empty() ? message : message + "\n" + outcome.output;
    }

    void write_request(const Job& job, const JobText& printed, const fs::path& folder) const {
        const std::span<const Parameter> parameters = job.kernel.parameters();
        io::StagedFiles inputs(folder / "in"), outputs(folder / "out"), files(folder);
        std::vector<std::string> described;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const RawBuffer& input = job.inputs[i];
            const std::vector<u64> shape(parameters[i].is_buffer ? 1 : 0, input.size());
            inputs.write(printed.name(i) + ".npy", io::npy_header(input.element(), shape),
                         contents_of(input));
            described.push_back(parameter_json(parameters[i], printed.name(i), input));
        }
        files.write("kernel.cube", printed.with_values([&](std::size_t i) {
            return parameters[i].is_buffer ? fmt::format("\"in/{}.npy\"", printed.name(i))
                                           : printed.listed(i);
        }),
                    {});
        std::string source;
        if (options_.source) {
            const std::string file = options_.source == Listing::Cuda ? "kernel.cu" : "kernel.cl";
            files.write(file, device_.listing(job.kernel, job.dim, *options_.source), {});
            source = fmt::format("\n  \"source\": \"{}\",", file);
        }
        files.write("request.json",
                    fmt::format(R"({{
  "protocol": {},
  "kernel": "kernel.cube",{}
  "cubes": {},
  "dim": {},
  "plane": {},
  "profile": "{}",
  "bounds": "{}",
  "parameters": [
{}
  ]
}}
)",
                                protocol_version, source, extents_json(job.cubes), extents_json(job.dim),
                                options_.traits.plane, options_.traits.profile,
                                bounds_names[static_cast<std::size_t>(options_.traits.bounds)],
                                fmt::join(described, ",\n")),
                    {});
        for (io::StagedFiles* staged : {&inputs, &outputs, &files})
            staged->commit();
    }

    /// Returns only if the command says that it has succeeded.
    ShellOutcome run(const fs::path& folder, Seconds patience) {
        const bool is_first = std::exchange(is_untried_, false);
        ShellOutcome outcome = run_in_shell(command_, folder, std::min(options_.timeout, patience));
        const int status = outcome.status;
        if (status == 0) return outcome;
        if (status == unsupported_status)
            throw Unsupported(outcome.output.empty() ? "the command gave no reason" : outcome.output);
        if (is_first && (status == not_executable_status || status == not_found_status)) {
            is_untried_ = true;
            throw InputError(
                with_output(fmt::format("error: cannot run the command `{}`", command_), outcome));
        }
        const bool crashed = status > 128 && status < 128 + NSIG;
        throw BackendError(crashed ? Failure::Crash : Failure::Error,
                           with_output("the command " + describe_end(crashed ? W_EXITCODE(0, status - 128)
                                                                             : W_EXITCODE(status, 0)),
                                       outcome));
    }

    std::string command_;
    CommandOptions options_;
    /// It checks the traits, and prints source.
    Device device_;
    bool is_untried_ = true;
};

} // namespace

std::unique_ptr<Backend> command_backend(std::string command, CommandOptions options) {
    return std::make_unique<CommandBackend>(std::move(command), std::move(options));
}

} // namespace cuberef
