#include "cli/launches.hpp"

#include "cli/interrupt.hpp"
#include "io/files.hpp"
#include "io/npy.hpp"
#include "io/tensors.hpp"
#include "passes/log_messages.hpp"

#include <fmt/core.h>

namespace cuberef::cli {
namespace {

constexpr u32 most_repeats = 10'000'000;

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Microseconds = std::chrono::duration<double, std::micro>;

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

void add_messages(Launches::Result& result, const LaunchReport& report) {
    const std::size_t kept =
        std::min(report.messages.size(), passes::MessageLogLayout::capacity - result.messages.size());
    std::copy_n(report.messages.begin(), kept, std::back_inserter(result.messages));
    result.omitted_messages += report.omitted_messages + (report.messages.size() - kept);
}

} // namespace

std::string Launches::Result::messages_text() const {
    std::string text;
    for (const std::string& message : messages)
        text += message + "\n";
    if (omitted_messages > 0) text += fmt::format("... and {} more\n", omitted_messages);
    return text;
}

Flags Launches::flags(Flags more) {
    const auto set_out = [this](Text v) {
        if (v.empty()) refuse("--out", "a folder", v);
        out = v;
    };
    more.insert(more.begin(), {{"--out", "DIR", "Write each mut buffer to DIR/NAME.npy", set_out},
                               {"--repeat", "N", "Launch N times on the same buffers",
                                [this](Text v) { repeat = parse_count("--repeat", v, most_repeats); }}});
    return request.flags(more);
}

Launches::Result Launches::run(const Program& program, const std::function<void(LaunchReport&)>& each) const {
    const Kernel& kernel = program.kernel();
    if (!program.counts_cubes_in_buffer()) request.cubes_of(program, {});
    const Dim3 dim = request.dim_of(program);
    DeviceOptions options = request.device;
    options.expected_launches = repeat;
    const Device device(options);
    if (out) try_folder(*out, kernel);
    Result result{kernel, program.make_inputs()};
    const std::vector<Argument> list = program.arguments(result.buffers);
    const std::span<const Argument> arguments(list);
    const auto cubes = [&] { return request.cubes_of(program, result.buffers); };

    const Clock::time_point preparing = Clock::now();
    device.prepare(kernel, cubes(), dim, arguments);
    result.compile_ms = Milliseconds(Clock::now() - preparing).count();
    // A GPU's kernel would have to be compiled again, and be slower, to be stoppable.
    std::optional<Interrupt> interrupt;
    const std::stop_token cancel =
        options.engine <= Engine::Jit ? interrupt.emplace().token() : std::stop_token();
    for (u32 i = 0; i < repeat; ++i) {
        const Clock::time_point start = Clock::now();
        LaunchReport report = device.launch(kernel, cubes(), dim, arguments, cancel);
        result.launch_us.push_back(Microseconds(Clock::now() - start).count());
        result.compile_ms += Milliseconds(report.compile_time).count();
        result.engine = report.engine;
        add_messages(result, report);
        if (each) each(report);
    }
    if (out) write_outputs(*out, kernel, result.buffers);
    return result;
}

} // namespace cuberef::cli
