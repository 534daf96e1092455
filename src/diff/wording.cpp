#include "diff/wording.hpp"

#include <fmt/format.h>

#include <numeric>

namespace cuberef {
namespace {

std::string counted(u64 count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

u64 allowed_in(const BufferDiff& buffer) {
    return std::accumulate(buffer.allowed.begin(), buffer.allowed.end(), u64{0});
}

std::string freedoms_taken(std::span<const BufferDiff> buffers) {
    std::vector<std::string_view> names;
    for (std::size_t freedom = 0; freedom < freedom_names.size(); ++freedom)
        if (std::ranges::any_of(buffers,
                                [&](const BufferDiff& buffer) { return buffer.allowed[freedom] > 0; }))
            names.push_back(freedom_names[freedom]);
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string symptom_of(const DiffReport& report) {
    if (report.failure == Failure::Crash) return "the backend crashed";
    if (report.failure == Failure::Hang) return "the backend hung";
    if (report.failure) return "the backend failed";
    u64 wrong = 0;
    for (const BufferDiff& buffer : report.buffers)
        wrong += buffer.comparison.mismatches - (report.passed() ? 0 : allowed_in(buffer));
    return counted(wrong, "element") + (wrong == 1 ? " differs" : " differ");
}

} // namespace

namespace differ {

std::string summary_of(const BufferDiff& buffer) {
    const Comparison& result = buffer.comparison;
    const u64 allowed = allowed_in(buffer);
    const u64 tolerated = result.count - result.histogram.identical - result.mismatches;
    std::vector<std::string> parts;
    if (result.mismatches > allowed) parts.push_back(fmt::format("{} wrong", result.mismatches - allowed));
    for (std::size_t freedom = 0; freedom < freedom_names.size(); ++freedom)
        if (buffer.allowed[freedom] > 0)
            parts.push_back(fmt::format("{} allowed by {}", buffer.allowed[freedom], freedom_names[freedom]));
    if (tolerated > 0) parts.push_back(fmt::format("{} within the tolerance", tolerated));
    parts.push_back(parts.empty() ? "identical" : fmt::format("{} identical", result.histogram.identical));
    return fmt::format("{}: [{}; {}]: {}", buffer.name, to_string(result.element), result.count,
                       fmt::join(parts, ", "));
}

std::string extremes_of(const Comparison& comparison) {
    if (comparison.largest_ulps == 0) return {};
    return fmt::format("largest errors: {}, {:.3g} absolute, {:.3g} relative",
                       counted(comparison.largest_ulps, "ULP"), comparison.largest_absolute,
                       comparison.largest_relative);
}

std::string describe(const BufferDiff& buffer, const Mismatch& mismatch) {
    const std::string place = buffer.columns > 1
                                  ? fmt::format(" (row {}, column {})", mismatch.index / buffer.columns,
                                                mismatch.index % buffer.columns)
                                  : "";
    const bool is_measured =
        mismatch.ulps && !is_in(buffer.comparison.element, family::integer | family::boolean);
    return fmt::format("{}[{}]{} is {}, not {}{}", buffer.name, mismatch.index, place, mismatch.actual,
                       mismatch.expected,
                       is_measured ? ": " + counted(*mismatch.ulps, "ULP") + " apart" : "");
}

std::vector<std::string> describe_first(const DiffReport& report) {
    if (!report.first) return {};
    const auto& [name, mismatch, writer] = *report.first;
    const BufferDiff& buffer = *std::ranges::find(report.buffers, name, &BufferDiff::name);
    return {fmt::format("first {}: {}", report.passed() ? "difference" : "wrong element",
                        describe(buffer, mismatch)),
            writer
                ? fmt::format("{}:{}:{}: unit {} of cube {} wrote it", writer->place.file, writer->place.line,
                              writer->place.column, writer->unit.unit, writer->unit.cube)
                : "on the reference, nothing writes it"};
}

std::string buffer_text(const BufferDiff& buffer) {
    constexpr u64 bar_width = 40;
    const Comparison& result = buffer.comparison;
    std::string text = summary_of(buffer) + "\n";
    if (result.histogram.identical == result.count) return text;
    if (const std::string extremes = extremes_of(result); !extremes.empty()) text += "    " + extremes + "\n";
    const std::size_t digits = std::to_string(result.count).size();
    for (const ErrorHistogram::Row& row : result.histogram.rows())
        text += fmt::format("    {:<18} {:>{}} {}\n", row.label, row.count, digits,
                            std::string((row.count * bar_width + result.count - 1) / result.count, '#'));
    return text;
}

} // namespace differ

std::string DiffReport::headline() const {
    const std::string subject = fmt::format("{} on {}", kernel, backend);
    switch (verdict) {
    case Verdict::Match: return subject + ": matches the reference";
    case Verdict::Allowed:
        return fmt::format("{}: {}, and the model allows it ({})", subject, symptom_of(*this),
                           freedoms_taken(buffers));
    case Verdict::KernelFault:
        return fmt::format("{}: the kernel is at fault: {}, and the checker has {}", subject,
                           symptom_of(*this), counted(findings.size(), "finding"));
    case Verdict::BackendFault:
        return fmt::format("{}: the backend is at fault: {}, and the kernel is clean", subject,
                           symptom_of(*this));
    case Verdict::Unsupported: break;
    }
    return subject + ": unsupported, so nothing was compared";
}

std::string DiffReport::text() const {
    std::string text = headline() + "\n";
    if (!message.empty()) text += message + "\n";
    for (const std::string& line : differ::describe_first(*this))
        text += line + "\n";
    for (const BufferDiff& buffer : buffers)
        text += differ::buffer_text(buffer);
    for (const Finding& finding : findings)
        text += finding.diagnostic + (finding.diagnostic.ends_with('\n') ? "" : "\n");
    return text;
}

} // namespace cuberef
