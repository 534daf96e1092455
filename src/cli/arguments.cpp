#include "cli/arguments.hpp"

#include <cuberef/error.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace cuberef::cli {
namespace {

constexpr u32 most_repeats = 10'000'000;

[[noreturn]] void refuse(std::string_view flag, std::string_view wanted, std::string_view given) {
    throw InputError(fmt::format("error: {} takes {}, not `{}`", flag, wanted, given));
}

// CLI11's own conversion would read 010 as eight.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && stop == text.end() ? std::optional(number) : std::nullopt;
}

u32 parse_count(std::string_view flag, std::string_view text, u32 most = ~u32{0}) {
    const u32 count = parse_number<u32>(text).value_or(0);
    if (count == 0) refuse(flag, "a positive whole number", text);
    if (count > most) refuse(flag, fmt::format("at most {}", most), text);
    return count;
}

Dim3 parse_extents(std::string_view flag, const std::string& text) {
    std::vector<u32> sizes;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        const std::optional<u32> size =
            parse_number<u32>(CLI::detail::trim_copy(text.substr(start, end - start)));
        if (!size || sizes.size() == 3) refuse(flag, "X, X,Y or X,Y,Z, each a whole number below 2^32", text);
        sizes.push_back(*size);
        start = end + 1;
    }
    sizes.resize(3, 1);
    return {sizes[0], sizes[1], sizes[2]};
}

std::chrono::duration<double> parse_timeout(std::string_view text) {
    const double seconds = parse_number<double>(text).value_or(0);
    if (!std::isfinite(seconds) || seconds <= 0) refuse("--timeout", "a positive number of seconds", text);
    return std::chrono::duration<double>(seconds);
}

void refuse_gpu(std::string_view flag, std::string_view name) {
    if (name == "cuda" || name == "opencl")
        throw LaunchError(
            fmt::format("error: {} {} is not available: cuberef has no GPU back end yet", flag, name));
}

Engine parse_engine(std::string_view name) {
    refuse_gpu("--engine", name);
    if (name == "auto") return Engine::Auto;
    if (name == "interp") return Engine::Interp;
    if (name != "jit") refuse("--engine", "auto, interp or jit", name);
    return Engine::Jit;
}

Bounds parse_bounds(std::string_view name) {
    if (name == "checked") return Bounds::Checked;
    if (name == "validate") return Bounds::Validate;
    if (name == "clamp") return Bounds::Clamp;
    if (name != "unchecked") refuse("--bounds", "checked, validate, clamp or unchecked", name);
    return Bounds::Unchecked;
}

std::pair<std::string, std::string> parse_assignment(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) refuse("--arg", "NAME=VALUE", text);
    return {CLI::detail::trim_copy(text.substr(0, equals)), CLI::detail::trim_copy(text.substr(equals + 1))};
}

using Text = const std::string&;

/// A flag with one value. It may be given again, and `take` sees each value in order.
CLI::Option* add_value(CLI::App& command, Text flag, Text placeholder, Text help,
                       const std::function<void(Text)>& take) {
    const auto take_all = [take](const CLI::results_t& values) {
        for (Text value : values)
            take(value);
        return true;
    };
    return command.add_option(flag, take_all, help)->type_name(placeholder)->take_all();
}

CLI::App& add_command(CLI::App& app, Text name, Text help, Request& request) {
    CLI::App& command = *app.add_subcommand(name, help);
    DeviceOptions& device = request.device;
    add_value(command, "FILE", "", "A .cube file", [&](Text v) { request.file = v; })
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw)
        ->required();
    add_value(command, "--engine", "NAME", "auto (the default), interp or jit",
              [&](Text v) { device.engine = parse_engine(v); });
    add_value(command, "--threads", "N", "Worker threads (default: one for each core)",
              [&](Text v) { device.threads = parse_count("--threads", v); });
    add_value(command, "--plane", "N", "Plane width (default: the profile's)",
              [&](Text v) { device.plane = parse_count("--plane", v); });
    add_value(command, "--profile", "NAME", "The emulated device", [&](Text v) { device.profile = v; });
    add_value(command, "--bounds", "MODE", "checked (the default), validate, clamp or unchecked",
              [&](Text v) { device.bounds = parse_bounds(v); });
    add_value(command, "--cubes", "X[,Y[,Z]]", "Cubes in the launch",
              [&](Text v) { request.cubes = parse_extents("--cubes", v); });
    add_value(command, "--dim", "X[,Y[,Z]]", "Units in a cube",
              [&](Text v) { request.dim = parse_extents("--dim", v); });
    add_value(command, "--arg", "NAME=VALUE", "An argument, spelled as in a launch block",
              [&](Text v) { request.arguments.push_back(parse_assignment(v)); });
    command.add_flag("--no-cache")->description("Keep compiled code off the disk (none is stored yet)");
    command.add_flag("--json")
        ->description("Print one JSON object in place of the text")
        ->disable_flag_override();
    return command;
}

} // namespace

Request parse_arguments(int count, const char* const* words) {
    Request request;
    CLI::App app("Runs GPU kernels on the CPU.", "cuberef");
    app.set_version_flag("--version", "cuberef " CUBEREF_VERSION);
    app.require_subcommand(0, 1);

    CLI::App& run = add_command(app, "run", "Run a kernel and summarise each mut buffer", request);
    add_value(run, "--out", "DIR", "Write each mut buffer to DIR/NAME.npy", [&](Text v) {
        if (v.empty()) refuse("--out", "a folder", v);
        request.out = v;
    });
    add_value(run, "--repeat", "N", "Launch N times on the same buffers",
              [&](Text v) { request.repeat = parse_count("--repeat", v, most_repeats); });
    add_value(run, "--timeout", "SECONDS", "Stop a launch that runs longer",
              [&](Text v) { request.device.timeout = parse_timeout(v); });

    CLI::App& emit = add_command(app, "emit", "Print a kernel in another form", request);
    add_value(emit, "--to", "FORM", "ir, llvm or asm", [&](Text v) {
        refuse_gpu("--to", v);
        if (v != "ir" && v != "llvm" && v != "asm") refuse("--to", "ir, llvm or asm", v);
        request.form = v;
    })->required();
    const CLI::Option* lowered =
        emit.add_flag("--lowered")->description("With --to ir: the kernel after all passes");

    if (count > 1 && words[1][0] != '-' && words[1] != run.get_name() && words[1] != emit.get_name())
        throw InputError(fmt::format("error: unknown command `{}`; the commands are run and emit", words[1]));
    try {
        app.parse(count, words);
    } catch (const CLI::CallForVersion& version) {
        return {.text = std::string(version.what()) + "\n"};
    } catch (const CLI::CallForHelp&) {
        return {.text = app.help()};
    } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("error: {}; see `cuberef --help`", error.what()));
    }
    if (!run && !emit) throw InputError("error: give a command, run or emit; see `cuberef --help`");
    request.command = run ? Command::Run : Command::Emit;
    request.lowered = lowered->count() > 0;
    if (request.lowered && request.form != "ir") throw InputError("error: --lowered goes with --to ir");
    return request;
}

} // namespace cuberef::cli
