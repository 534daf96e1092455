#include "cli/findings.hpp"

#include <fmt/core.h>

#include <set>

namespace cuberef::cli {
namespace {

/// Indexed by `FindingKind`.
constexpr auto rule_descriptions = std::to_array<std::string_view>({
    "An index is outside its array or line.",
    "A value read from memory that nothing wrote reaches a buffer, a branch or an index.",
    "Two units access the same bytes in no fixed order, and at least one writes.",
    "Some units do not reach a barrier.",
    "A plane operation needs a unit that is not active.",
    "A zero divisor, a long shift or a conversion out of range.",
});

std::string uri_of(std::string_view path) {
    std::string uri = path.starts_with('/') ? "file://" : "";
    for (const unsigned char byte : path) {
        const bool is_plain =
            byte < 0x80 && (std::isalnum(byte) != 0 || std::string_view("/-._~").contains(byte));
        uri += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", byte);
    }
    return uri;
}

/// In a SARIF message, square brackets would make a link.
Json sarif_message(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        if (letter == '[' || letter == ']' || letter == '\\') escaped += '\\';
        escaped += letter;
    }
    return Json::object({{"text", escaped}});
}

Json sarif_location(const FindingPlace& place) {
    Json physical{{"artifactLocation", Json::object({{"uri", uri_of(place.file)}})}};
    if (place.line > 0)
        physical["region"] = {{"startLine", place.line}, {"startColumn", std::max(place.column, 1U)}};
    return Json::object({{"physicalLocation", physical}});
}

} // namespace

Json findings_json(std::span<const Finding> findings) {
    Json all = Json::array();
    for (const Finding& finding : findings) {
        std::set<u32> lines;
        Json places = Json::array();
        for (const FindingPlace& place : finding.places) {
            lines.insert(place.line);
            places.push_back(
                {{"file", place.file}, {"line", place.line}, {"column", place.column}, {"note", place.note}});
        }
        Json entry{{"kind", name_of(finding.kind)},
                   {"lines", lines},
                   {"message", finding.message},
                   {"count", finding.count},
                   {"cube", finding.unit.cube},
                   {"unit", finding.unit.unit},
                   {"places", places}};
        if (!finding.array.empty()) entry.update({{"array", finding.array}, {"index", finding.index}});
        all.push_back(entry);
    }
    return all;
}

Json findings_sarif(std::span<const Finding> findings) {
    Json rules = Json::array();
    for (std::size_t kind = 0; kind < finding_kind_names.size(); ++kind)
        rules.push_back(
            {{"id", finding_kind_names[kind]}, {"shortDescription", sarif_message(rule_descriptions[kind])}});
    Json results = Json::array();
    for (const Finding& finding : findings) {
        Json related = Json::array();
        for (const FindingPlace& place : std::span(finding.places).subspan(1))
            related.emplace_back(sarif_location(place))["message"] = sarif_message(place.note);
        results.push_back({{"ruleId", name_of(finding.kind)},
                           {"level", "error"},
                           {"message", sarif_message(finding.message)},
                           {"locations", Json::array({sarif_location(finding.places.front())})},
                           {"relatedLocations", related},
                           {"occurrenceCount", finding.count}});
    }
    const Json driver{{"name", "cuberef"}, {"version", CUBEREF_VERSION}, {"rules", rules}};
    const Json run{{"tool", Json::object({{"driver", driver}})}, {"results", results}};
    return {{"version", "2.1.0"}, {"runs", Json::array({run})}};
}

} // namespace cuberef::cli
