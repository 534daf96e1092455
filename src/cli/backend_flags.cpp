#include "cli/backend_flags.hpp"

#include <fmt/format.h>

#include <cmath>

namespace cuberef::cli {
namespace {

double parse_bound(std::string_view flag, std::string_view text) {
    const double bound = parse_number<double>(text).value_or(-1);
    if (!std::isfinite(bound) || bound < 0) refuse(flag, "a number that is zero or more", text);
    return bound;
}

Listing parse_source(std::string_view name) {
    if (name != "cuda" && name != "opencl") refuse("--send", "cuda or opencl", name);
    return name == "cuda" ? Listing::Cuda : Listing::OpenCl;
}

FindingKind parse_kind(std::string_view name) {
    const auto* const kind = std::ranges::find(finding_kind_names, name);
    if (kind == finding_kind_names.end())
        refuse("--defined", fmt::format("one of {}", fmt::join(finding_kind_names, ", ")), name);
    return static_cast<FindingKind>(kind - finding_kind_names.begin());
}

} // namespace

std::vector<std::string> split_list(Text text) {
    std::vector<std::string> parts;
    for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
        parts.push_back(text.substr(start, text.find(',', start) - start));
    return parts;
}

Flags tolerance_flags(Tolerance& tolerance) {
    const auto set_ulps = [&](Text v) {
        tolerance.ulps = parse_number<u64>(v);
        if (!tolerance.ulps) refuse("--ulps", "a whole number", v);
    };
    // A bound of 0 still asks for equal numbers, not equal bits.
    const auto set_bound = [&](std::string_view flag, double& bound, Text v) {
        bound = parse_bound(flag, v);
        tolerance.ulps = tolerance.ulps.value_or(0);
    };
    return {
        {"--ulps", "N", "Accept results within N steps of their type (default: equal bits)", set_ulps},
        {"--abs", "X", "Accept errors up to X, plus that of --rel",
         [&, set_bound](Text v) { set_bound("--abs", tolerance.absolute, v); }},
        {"--rel", "X", "Accept errors up to X times the expected value, plus --abs",
         [&, set_bound](Text v) { set_bound("--rel", tolerance.relative, v); }},
    };
}

Flags BackendRequest::flags() {
    Flags all{
        {"--against", "BACKEND", "interp, jit, auto, cuda, opencl or exec:COMMAND",
         [this](Text v) { against = v; }, true},
        {"--send", "LANGUAGE", "Also hand an exec: backend cuda or opencl source",
         [this](Text v) { source = parse_source(v); }},
        {"--strict", "", "Count differences that the model allows as wrong", [this](Text) { strict = true; }},
        {"--defined", "KIND,...", "The backend promises the reference's results despite such findings",
         [this](Text v) { std::ranges::transform(split_list(v), std::back_inserter(defined), parse_kind); }},
    };
    std::ranges::copy(tolerance_flags(tolerance), std::back_inserter(all));
    return all;
}

std::unique_ptr<Backend> BackendRequest::open(const DeviceOptions& device) const {
    return open_backend(against, device, source);
}

DiffOptions BackendRequest::options(DeviceOptions device) const {
    if (device.engine > Engine::Jit)
        refuse("--engine", "the reference's engine here: auto, interp or jit", name_of(device.engine));
    if (device.engine == Engine::Auto) device.engine = Engine::Interp;
    return {tolerance, std::move(device), strict, defined};
}

} // namespace cuberef::cli
