#include "capi/errors.hpp"
#include "capi/handles.hpp"
#include "capi/options.hpp"

using namespace cuberef;
using namespace cuberef::capi;

namespace {

std::vector<const char*> to_c(const std::vector<std::string>& lines) {
    std::vector<const char*> pointers(lines.size());
    std::ranges::transform(lines, pointers.begin(), &std::string::c_str);
    return pointers;
}

cuberef_place to_c(const FindingPlace& place) {
    return {place.file.c_str(), place.line, place.column, place.note.c_str()};
}

/// What stands in for a null handle.
const cuberef_report& or_empty(const cuberef_report* report) {
    static const cuberef_report empty({});
    return report ? *report : empty;
}

} // namespace

cuberef_report::cuberef_report(LaunchReport finished)
    : report(std::move(finished)), messages(to_c(report.messages)), trace(to_c(report.trace)) {
    for (const Finding& finding : report.findings) {
        std::vector<cuberef_place>& involved = places.emplace_back();
        for (const FindingPlace& place : finding.places)
            involved.push_back(to_c(place));
        findings.push_back({.kind = finding_kind_names[static_cast<std::size_t>(finding.kind)].begin(),
                            .message = finding.message.c_str(),
                            .diagnostic = finding.diagnostic.c_str(),
                            .array = finding.array.c_str(),
                            .index = finding.index,
                            .count = finding.count,
                            .cube = finding.unit.cube,
                            .unit = finding.unit.unit,
                            .places = involved.data(),
                            .place_count = involved.size()});
    }
    if (const std::optional<Writer>& writer = report.last_writer)
        last_writer = {writer->unit.cube, writer->unit.unit, to_c(writer->place)};
}

void cuberef_report_free(cuberef_report* report) {
    delete report;
}

const char* cuberef_report_engine(const cuberef_report* report) {
    return report ? engine_name(report->report.engine) : "";
}

double cuberef_report_compile_seconds(const cuberef_report* report) {
    return or_empty(report).report.compile_time.count();
}

const char* const* cuberef_report_messages(const cuberef_report* report, size_t* count) {
    return listed<const char*>(or_empty(report).messages, count);
}

uint64_t cuberef_report_omitted_messages(const cuberef_report* report) {
    return or_empty(report).report.omitted_messages;
}

const cuberef_finding* cuberef_report_findings(const cuberef_report* report, size_t* count) {
    return listed<cuberef_finding>(or_empty(report).findings, count);
}

uint64_t cuberef_report_waived_findings(const cuberef_report* report) {
    return or_empty(report).report.waived_findings;
}

const char* const* cuberef_report_trace(const cuberef_report* report, size_t* count) {
    return listed<const char*>(or_empty(report).trace, count);
}

const cuberef_writer* cuberef_report_last_writer(const cuberef_report* report) {
    return or_empty(report).report.last_writer ? &report->last_writer : nullptr;
}
