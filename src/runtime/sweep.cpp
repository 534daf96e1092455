#include <cuberef/sweep.hpp>

#include "runtime/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef {
namespace {

/// The `mut` buffers of a launch at one moment, with what the checker knows of them.
class Outputs {
public:
    Outputs(const Kernel& kernel, std::span<const Argument> arguments) {
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const Argument& argument = arguments[i];
            if (!kernel.parameters()[i].is_mutable) continue;
            const std::span place(static_cast<std::byte*>(argument.data_to_write()),
                                  argument.size() * size_of(argument.element()));
            Output& kept =
                outputs_.emplace_back(Output{place, {place.begin(), place.end()}, argument.history()});
            if (kept.history == nullptr) continue;
            kept.written = kept.history->written;
            kept.complete = kept.history->complete;
        }
    }

    bool are_current() const {
        return std::ranges::all_of(
            outputs_, [](const Output& kept) { return std::ranges::equal(kept.place, kept.bytes); });
    }

    void restore() const {
        for (const Output& kept : outputs_) {
            std::ranges::copy(kept.bytes, kept.place.begin());
            if (kept.history == nullptr) continue;
            kept.history->written = kept.written;
            kept.history->complete = kept.complete;
        }
    }

private:
    struct Output {
        std::span<std::byte> place;
        std::vector<std::byte> bytes;
        runtime::BufferHistory* history;
        std::vector<u64> written{};
        bool complete = false;
    };
    std::vector<Output> outputs_;
};

/// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> words) {
    if (words.size() == 1) return words[0];
    return fmt::format("{} and {}", fmt::join(words.first(words.size() - 1), ", "), words.back());
}

/// Runs that differ from the first in one respect, each with its name.
struct Series {
    std::string_view respect;
    std::vector<std::pair<std::string, DeviceOptions>> runs{};

    DeviceOptions& add(std::string name, const DeviceOptions& options) {
        return runs.emplace_back(std::move(name), options).second;
    }
};

std::array<Series, 3> variations(const DeviceOptions& first) {
    constexpr u64 schedules = 4;
    std::array<Series, 3> all{
        {{"at plane width"}, {"under profile"}, {"with the units in another order, as in schedule"}}};
    for (const unsigned width : {64, 32, 16, 8, 4, 1})
        if (width != first.plane) all[0].add(std::to_string(width), first).plane = width;
    for (const runtime::Profile& profile : runtime::all_profiles()) {
        if (profile.name == first.profile) continue;
        DeviceOptions& options = all[1].add(std::string(profile.name), first);
        options.profile = profile.name;
        options.plane = profile.plane;
    }
    for (u64 seed = first.schedule + 1; seed <= first.schedule + schedules; ++seed)
        all[2].add(std::to_string(seed), first).schedule = seed;
    return all;
}

void add_new_findings(std::vector<Finding>& known, std::vector<Finding> more, const std::string& when) {
    for (Finding& finding : more) {
        if (std::ranges::any_of(known, std::bind_front(is_same_fault, std::cref(finding)))) continue;
        finding.message += ", " + when;
        finding.diagnostic += "\nnote: this happens " + when;
        known.push_back(std::move(finding));
    }
}

} // namespace

bool is_same_fault(const Finding& a, const Finding& b) {
    const auto lines = [](const Finding& finding) {
        return std::minmax({finding.places.front().line, finding.places.back().line});
    };
    return a.kind == b.kind && a.array == b.array && lines(a) == lines(b);
}

std::string SweepReport::summary() const {
    if (dependences.empty())
        return fmt::format(
            "the result is the same in {} other runs, across plane widths, profiles and schedules",
            comparisons);
    return fmt::format("the result {}", fmt::join(dependences, "; it "));
}

SweepReport sweep(const Kernel& kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments,
                  DeviceOptions options) {
    options.check = true;
    const Device first(options);
    first.prepare(kernel, cubes, dim, arguments);
    const Outputs before(kernel, arguments);
    const auto start = std::chrono::steady_clock::now();
    LaunchReport reference = first.launch(kernel, cubes, dim, arguments);
    options = first.options();
    // A kernel that counts on one plane width or order may never end with another.
    if (options.timeout.count() == 0)
        options.timeout = std::chrono::seconds(5) + 200 * (std::chrono::steady_clock::now() - start);
    const Outputs after(kernel, arguments);

    SweepReport report{std::move(reference.findings), reference.waived_findings};
    for (const Series& series : variations(options)) {
        std::vector<std::string> differing;
        std::vector<std::string> failing;
        for (const auto& [name, varied] : series.runs) {
            const std::string when = fmt::format("{} {}", series.respect, name);
            const Device device(varied);
            before.restore();
            bool has_started = false;
            try {
                device.prepare(kernel, cubes, dim, arguments);
                has_started = true;
                ++report.comparisons;
                add_new_findings(report.findings, device.launch(kernel, cubes, dim, arguments).findings,
                                 when);
                if (!after.are_current()) differing.push_back(name);
            } catch (const LaunchError& error) {
                const std::string_view cause = error.what();
                if (has_started)
                    failing.push_back(name);
                else
                    report.refusals.push_back(
                        fmt::format("it cannot run {}: {}", when, cause.substr(0, cause.find('\n'))));
            }
        }
        if (!differing.empty())
            report.dependences.push_back(fmt::format("differs {} {}", series.respect, listed(differing)));
        if (!failing.empty())
            report.dependences.push_back(fmt::format("never comes {} {}", series.respect, listed(failing)));
    }
    after.restore();
    return report;
}

} // namespace cuberef
