#include "cli/findings.hpp"
#include "cli/launches.hpp"
#include "cli/report_file.hpp"

#include <cuberef/sweep.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::cli {
namespace {

Waiver parse_waiver(std::string_view text) {
    const std::size_t colon = text.find(':');
    const auto* kind = std::ranges::find(finding_kind_names, text.substr(0, colon));
    const u32 line =
        colon == std::string_view::npos ? 0 : parse_number<u32>(text.substr(colon + 1)).value_or(0);
    if (kind == finding_kind_names.end() || line == 0)
        refuse("--waive",
               fmt::format("KIND:LINE, where KIND is one of {}", fmt::join(finding_kind_names, ", ")), text);
    return {static_cast<FindingKind>(kind - finding_kind_names.begin()), line};
}

/// One number is a flattened position.
u64 parse_position(Text text, Dim3 extents) {
    if (const std::optional<u64> flat = parse_number<u64>(text)) return *flat;
    const auto [x, y, z] = parse_extents("--trace", text, 0);
    if (x >= extents.x || y >= extents.y || z >= extents.z)
        refuse("--trace", fmt::format("a position within {},{},{}", extents.x, extents.y, extents.z), text);
    return x + extents.x * (y + u64{extents.y} * z);
}

/// A fault that several launches show is one finding.
void merge(std::vector<Finding>& known, std::vector<Finding> more) {
    const auto earlier = static_cast<std::ptrdiff_t>(known.size());
    for (Finding& finding : more)
        if (std::none_of(known.begin(), known.begin() + earlier,
                         std::bind_front(is_same_fault, std::cref(finding))))
            known.push_back(std::move(finding));
}

class Check final : public Command {
public:
    std::string name() const override { return "check"; }
    std::string help() const override { return "Run a kernel under the checker and print what it finds"; }

    Flags flags() override {
        DeviceOptions& device = launches_.request.device;
        const auto set_schedule = [&](Text v) {
            const std::optional<u32> seed = parse_number<u32>(v);
            if (!seed) refuse("--schedule", "a whole number", v);
            device.schedule = *seed;
        };
        return launches_.flags({
            {"--waive", "KIND:LINE", "Leave out a known finding",
             [&](Text v) { device.waivers.push_back(parse_waiver(v)); }},
            sarif_.flag("--sarif", "Also write the findings to FILE as SARIF"),
            {"--trace", "CUBE:UNIT", "Print each statement that one unit runs, with its values",
             [this](Text v) { trace_ = v; }},
            {"--sweep", "",
             "Rerun across plane widths, profiles and schedules, and say what the result depends on",
             [this](Text) { sweeps_ = true; }},
            {"--schedule", "N", "Run cubes, planes and lanes in another legal order", set_schedule},
        });
    }

    Answer answer(bool json) override {
        const Program program = launches_.request.load();
        launches_.request.device.check = true;
        sarif_.try_writing();
        if (trace_) launches_.request.device.trace = traced_unit(program, *trace_);
        const Launches::Result result = launches_.run(program, [&](LaunchReport& report) {
            merge(findings_, std::move(report.findings));
            waived_ = std::max(waived_, report.waived_findings);
            if (statements_.empty()) statements_ = std::move(report.trace);
        });
        if (sweeps_) run_sweep(program);
        sarif_.write([&] { return dump(findings_sarif(findings_)); });
        const bool is_clean = findings_.empty() && sweep_.dependences.empty();
        return {json ? as_json(result) : as_text(result), is_clean ? 0 : found_faults};
    }

private:
    UnitId traced_unit(const Program& program, Text text) const {
        const std::size_t colon = text.find(':');
        if (colon == std::string::npos) refuse("--trace", "CUBE:UNIT", text);
        const LaunchRequest& request = launches_.request;
        const Dim3 cubes = request.cubes_of(
            program, program.counts_cubes_in_buffer() ? program.make_inputs() : std::vector<RawBuffer>{});
        const u64 unit = parse_position(text.substr(colon + 1), request.dim_of(program));
        return {parse_position(text.substr(0, colon), cubes), static_cast<u32>(std::min<u64>(unit, ~0U))};
    }

    void run_sweep(const Program& program) {
        const LaunchRequest& request = launches_.request;
        DeviceOptions options = request.device;
        options.trace.reset();
        const std::vector<RawBuffer> inputs = program.make_inputs();
        sweep_ = sweep(program.kernel(), request.cubes_of(program, inputs), request.dim_of(program),
                       program.arguments(inputs), options);
        merge(findings_, sweep_.findings);
    }

    std::string as_text(const Launches::Result& result) const {
        std::string text = result.messages_text();
        for (const std::string& statement : statements_)
            text += statement + "\n";
        for (const Finding& finding : findings_)
            text += finding.diagnostic + "\n";
        text += fmt::format("{}: {} finding{}{}\n", result.kernel.name(),
                            findings_.empty() ? "no" : std::to_string(findings_.size()),
                            findings_.size() == 1 ? "" : "s",
                            waived_ > 0 ? fmt::format(", {} waived", waived_) : "");
        if (!sweeps_) return text;
        for (const std::string& refusal : sweep_.refusals)
            text += "note: " + refusal + "\n";
        return text + fmt::format("{}: {}\n", result.kernel.name(), sweep_.summary());
    }

    std::string as_json(const Launches::Result& result) const {
        Json object{{"kernel", result.kernel.name()},
                    {"compile_ms", result.compile_ms},
                    {"launch_us", result.launch_us},
                    {"findings", findings_json(findings_)},
                    {"waived", waived_},
                    {"messages", result.messages},
                    {"omitted_messages", result.omitted_messages}};
        if (trace_) object["trace"] = statements_;
        if (sweeps_)
            object["sweep"] = {{"summary", sweep_.summary()},
                               {"dependences", sweep_.dependences},
                               {"refusals", sweep_.refusals},
                               {"comparisons", sweep_.comparisons}};
        return dump(object);
    }

    Launches launches_;
    ReportFile sarif_;
    std::optional<std::string> trace_;
    bool sweeps_ = false;

    std::vector<Finding> findings_;
    u64 waived_ = 0;
    std::vector<std::string> statements_;
    SweepReport sweep_;
};

} // namespace

std::unique_ptr<Command> check_command() {
    return std::make_unique<Check>();
}

} // namespace cuberef::cli
