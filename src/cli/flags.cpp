#include "cli/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace cuberef::cli {
namespace {

/// Indexed by `Engine`.
constexpr auto engine_names = std::to_array<std::string_view>({"auto", "interp", "jit", "cuda", "opencl"});

std::string trimmed(Text text) {
    const std::size_t first = text.find_first_not_of(" \t");
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

std::chrono::duration<double> parse_timeout(std::string_view text) {
    const double seconds = parse_number<double>(text).value_or(0);
    if (!std::isfinite(seconds) || seconds <= 0) refuse("--timeout", "a positive number of seconds", text);
    return std::chrono::duration<double>(seconds);
}

Engine parse_engine(std::string_view name) {
    const std::optional<Engine> engine = engine_named(name);
    if (!engine) refuse("--engine", "auto, interp, jit, cuda or opencl", name);
    return *engine;
}

Bounds parse_bounds(std::string_view name) {
    if (name == "checked") return Bounds::Checked;
    if (name == "validate") return Bounds::Validate;
    if (name == "strict") return Bounds::Strict;
    if (name == "clamp") return Bounds::Clamp;
    if (name != "unchecked") refuse("--bounds", "checked, validate, strict, clamp or unchecked", name);
    return Bounds::Unchecked;
}

std::pair<std::string, std::string> parse_assignment(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) refuse("--arg", "NAME=VALUE", text);
    return {trimmed(text.substr(0, equals)), trimmed(text.substr(equals + 1))};
}

Dim3 required(std::optional<Dim3> extents, std::string_view name, Text file) {
    if (!extents)
        throw InputError(fmt::format(
            "error: {0} gives no `{1}`; add `{1}(N)` to a launch block, or pass `--{1} N`", file, name));
    return *extents;
}

} // namespace

void refuse(std::string_view flag, std::string_view wanted, std::string_view given) {
    throw InputError(fmt::format("error: {} takes {}, not `{}`", flag, wanted, given));
}

u32 parse_count(std::string_view flag, std::string_view text, u32 most) {
    const u32 count = parse_number<u32>(text).value_or(0);
    if (count == 0) refuse(flag, "a positive whole number", text);
    if (count > most) refuse(flag, fmt::format("at most {}", most), text);
    return count;
}

Dim3 parse_extents(std::string_view flag, Text text, u32 rest) {
    std::vector<u32> sizes;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        const std::optional<u32> size = parse_number<u32>(trimmed(text.substr(start, end - start)));
        if (!size || sizes.size() == 3) refuse(flag, "X, X,Y or X,Y,Z, each a whole number below 2^32", text);
        sizes.push_back(*size);
        start = end + 1;
    }
    sizes.resize(3, rest);
    return {sizes[0], sizes[1], sizes[2]};
}

std::string_view name_of(Engine engine) {
    return engine_names[static_cast<std::size_t>(engine)];
}

std::optional<Engine> engine_named(std::string_view name) {
    const auto* found = std::ranges::find(engine_names, name);
    if (found == engine_names.end()) return std::nullopt;
    return static_cast<Engine>(found - engine_names.begin());
}

Flags device_flags(DeviceOptions& device) {
    return {
        {"--engine", "NAME", "auto (the default), interp, jit, cuda or opencl",
         [&](Text v) { device.engine = parse_engine(v); }},
        {"--threads", "N", "Worker threads (default: one for each core)",
         [&](Text v) { device.threads = parse_count("--threads", v); }},
        {"--plane", "N", "Plane width (default: the profile's)",
         [&](Text v) { device.plane = parse_count("--plane", v); }},
        {"--profile", "NAME", "The emulated device", [&](Text v) { device.profile = v; }},
        {"--bounds", "MODE", "checked (the default), validate, strict, clamp or unchecked",
         [&](Text v) { device.bounds = parse_bounds(v); }},
        {"--timeout", "SECONDS", "Stop a launch that runs longer",
         [&](Text v) { device.timeout = parse_timeout(v); }},
        {"--vendor-math", "", "For CUDA and OpenCL: the vendor's math functions in place of ours",
         [&](Text) { device.vendor_math = true; }},
        {"--no-cache", "", "Neither read nor write the cache of compiled code",
         [&](Text) { device.cache = false; }},
        {"--no-specialise", "", "Compile for any arguments, lengths and cube count",
         [&](Text) { device.specialise = false; }},
    };
}

Flags LaunchRequest::flags(const Flags& more) {
    Flags all{
        {"FILE", "", "A .cube file", [this](Text v) { file = v; }, true},
        {"--cubes", "X[,Y[,Z]]", "Cubes in the launch",
         [this](Text v) { cubes = parse_extents("--cubes", v); }},
        {"--dim", "X[,Y[,Z]]", "Units in a cube", [this](Text v) { dim = parse_extents("--dim", v); }},
        {"--arg", "NAME=VALUE", "An argument, spelled as in a launch block",
         [this](Text v) { arguments.push_back(parse_assignment(v)); }},
    };
    std::ranges::copy(device_flags(device), std::back_inserter(all));
    std::ranges::copy(more, std::back_inserter(all));
    return all;
}

Program LaunchRequest::load() const {
    Program program = Program::load(file);
    if (cubes) program.set_cubes(*cubes);
    if (dim) program.set_dim(*dim);
    for (const auto& [name, value] : arguments)
        program.set_argument(name, value);
    return program;
}

Dim3 LaunchRequest::dim_of(const Program& program) const {
    return required(program.dim(), "dim", file);
}

Dim3 LaunchRequest::cubes_of(const Program& program, const std::vector<RawBuffer>& inputs) const {
    return required(program.cubes(inputs), "cubes", file);
}

} // namespace cuberef::cli
