#include "cli/commands.hpp"

#include "io/files.hpp"
#include "io/npy.hpp"
#include "io/tensors.hpp"
#include "passes/log_messages.hpp"
#include "text/text.hpp"

#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

#include <fmt/core.h>

namespace cuberef::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Microseconds = std::chrono::duration<double, std::micro>;

Program load(const Request& request) {
    Program program = Program::load(request.file);
    if (request.cubes) program.set_cubes(*request.cubes);
    if (request.dim) program.set_dim(*request.dim);
    for (const auto& [name, value] : request.arguments)
        program.set_argument(name, value);
    return program;
}

Dim3 required(std::optional<Dim3> extents, std::string_view name, const Request& request) {
    if (!extents)
        throw InputError(
            fmt::format("error: {0} gives no `{1}`; add `{1}(N)` to a launch block, or pass `--{1} N`",
                        request.file, name));
    return *extents;
}

/// Writes and removes an empty file for each output, so that a bad folder is refused before the launch.
void try_folder(const std::string& folder, const Kernel& kernel) {
    io::StagedFiles trial(folder);
    for (const Parameter& parameter : kernel.parameters())
        if (parameter.is_mutable) trial.write(parameter.name + ".npy", {}, {});
}

void write_outputs(const std::string& folder, const Kernel& kernel, const std::vector<RawBuffer>& buffers) {
    io::StagedFiles files(folder);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        const Parameter& parameter = kernel.parameters()[i];
        if (!parameter.is_mutable) continue;
        const RawBuffer elements = io::packed(buffers[i]);
        files.write(parameter.name + ".npy", io::npy_header(elements.element(), io::shape_of(buffers[i])),
                    elements.bytes());
    }
    files.commit();
}

void add_messages(RunResult& result, const LaunchReport& report) {
    const std::size_t kept =
        std::min(report.messages.size(), passes::MessageLogLayout::capacity - result.messages.size());
    std::copy_n(report.messages.begin(), kept, std::back_inserter(result.messages));
    result.omitted_messages += report.omitted_messages + (report.messages.size() - kept);
}

} // namespace

RunResult run(const Request& request) {
    const Program program = load(request);
    const Kernel& kernel = program.kernel();
    if (!program.counts_cubes_in_buffer()) required(program.cubes(), "cubes", request);
    const Dim3 dim = required(program.dim(), "dim", request);
    DeviceOptions options = request.device;
    options.expected_launches = request.repeat;
    const Device device(options);
    if (request.out) try_folder(*request.out, kernel);
    const std::vector<RawBuffer> inputs = program.make_inputs();
    const std::vector<Argument> list = program.arguments(inputs);
    const std::span<const Argument> arguments(list);
    const auto cubes = [&] { return required(program.cubes(inputs), "cubes", request); };

    RunResult result{kernel.name()};
    const Clock::time_point preparing = Clock::now();
    device.prepare(kernel, cubes(), dim, arguments);
    result.compile_ms = Milliseconds(Clock::now() - preparing).count();
    for (u32 i = 0; i < request.repeat; ++i) {
        const Clock::time_point start = Clock::now();
        const LaunchReport report = device.launch(kernel, cubes(), dim, arguments);
        result.launch_us.push_back(Microseconds(Clock::now() - start).count());
        result.compile_ms += Milliseconds(report.compile_time).count();
        result.engine = report.engine;
        add_messages(result, report);
    }

    for (std::size_t i = 0; i < inputs.size(); ++i)
        if (const Parameter& parameter = kernel.parameters()[i]; parameter.is_mutable)
            result.buffers.push_back(summarise(parameter.name, inputs[i]));
    if (request.out) write_outputs(*request.out, kernel, inputs);
    return result;
}

std::string emit(const Request& request) {
    const Program program = load(request);
    const Device device(request.device);
    if (request.form == "ir" && !request.lowered)
        return text::print(program.kernel().ir()) + program.launch_block();

    const Dim3 dim = required(program.dim(), "dim", request);
    if (!request.lowered)
        return device.listing(program.kernel(), dim,
                              request.form == "llvm" ? Listing::Llvm : Listing::Assembly);
    return fmt::format("// Lowered for --dim {},{},{} and --plane {}: run it with the same.\n", dim.x, dim.y,
                       dim.z, device.options().plane) +
           device.listing(program.kernel(), dim, Listing::Lowered) + program.launch_block();
}

} // namespace cuberef::cli
