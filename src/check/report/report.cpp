#include "check/report/report.hpp"

#include "check/report/wording.hpp"
#include "io/files.hpp"
#include "ir/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace cuberef::check {
namespace {

std::pair<u32, u32> line_key(const Site& site) {
    return {site.location.source, site.location.line};
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Compilers often record a path relative to the build folder, which the program is then somewhere inside.
std::shared_ptr<const std::string> text_of_cpp(const std::filesystem::path& recorded) {
    std::error_code ignored;
    std::filesystem::path path = recorded;
    for (auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored);
         !std::filesystem::is_regular_file(path, ignored) && folder.has_relative_path();) {
        folder = folder.parent_path();
        path = folder / recorded;
    }
    try {
        io::InputFile file(path);
        return std::make_shared<const std::string>(file.read_text(file.size()));
    } catch (const InputError&) {
        return nullptr;
    }
}

} // namespace

void Reporter::add(const Sites& sites, const Tallies& tallies) {
    for (const auto& [key, tally] : tallies) {
        const Site& site = sites.probes[key.probe];
        const Site& other = other_site(sites, key);
        Identity identity{line_key(site), line_key(other), site.role, other.name, ""};
        if (site.role == Role::Access) {
            const auto [first, second] = std::minmax({line_key(site), line_key(other)});
            const auto [array, alias] = std::minmax(site.name, other.name);
            identity = {first, second, site.role, array, alias};
        }
        Fault& fault = faults_[identity];
        if (fault.tally.count == 0 || tally.first.precedes(fault.tally.first) ||
            (!fault.tally.first.precedes(tally.first) && key < fault.key)) {
            fault.sites = &sites;
            fault.key = key;
            fault.tally.first = tally.first;
        }
        fault.tally.add(tally);
    }
}

const ir::Source& Reporter::source(ir::Location location) {
    const std::vector<ir::Source>& known = subject_.kernel.sources;
    const auto [entry, is_new] = sources_.try_emplace(location.source);
    ir::Source& found = entry->second;
    if (!is_new) return found;
    found =
        location.source < known.size() ? known[location.source] : ir::Source{subject_.kernel.name, nullptr};
    if (!found.text) found.text = text_of_cpp(found.path);
    return found;
}

FindingPlace Reporter::place(ir::Location location, std::string note) const {
    const std::vector<ir::Source>& known = subject_.kernel.sources;
    return {location.source < known.size() ? known[location.source].path : "", location.line, location.column,
            std::move(note)};
}

bool Reporter::is_waived(FindingKind kind, ir::Location location) {
    const auto covers = [&](const Waiver& waiver) {
        return waiver.kind == kind && waiver.line == location.line;
    };
    const auto& text = source(location).text;
    return std::ranges::any_of(subject_.options.waivers, covers) ||
           (text && ir::line_of(*text, location.line).contains(fmt::format("waive({})", name_of(kind))));
}

void Reporter::finish(LaunchReport& report) {
    for (const auto& [identity, fault] : faults_) {
        Wording wording = word(subject_, *fault.sites, fault.key, fault.tally);
        Finding& finding = wording.finding;
        const ir::Location own = fault.sites->probes[fault.key.probe].location;
        const ir::Location other = other_site(*fault.sites, fault.key).location;
        if (is_waived(finding.kind, own) || is_waived(finding.kind, other)) {
            ++report.waived_findings;
            continue;
        }
        finding.places.push_back(place(own, finding.message));
        const std::string times = finding.count > 1 ? fmt::format(" ({} times in all)", finding.count) : "";
        finding.diagnostic = ir::diagnostic(
            source(own), own, fmt::format("{}: {}{}", name_of(finding.kind), finding.message, times));
        if (!wording.note.empty()) {
            finding.diagnostic += "\n" + ir::diagnostic(source(other), other, wording.note, "note");
            finding.places.push_back(place(other, std::move(wording.note)));
        }
        report.findings.push_back(std::move(finding));
    }
}

std::vector<std::string> Reporter::trace(const Sites& sites, std::span<const TraceEvent> events,
                                         bool is_cut) {
    std::vector<std::string> lines;
    std::map<std::pair<u32, u32>, std::string> headings;
    bool has_values = false;
    for (const TraceEvent& event : events) {
        const Site& site = sites.probes[event.probe];
        const TraceEvent* previous = &event == events.data() ? nullptr : &event - 1;
        if (previous == nullptr || previous->probe >= event.probe ||
            line_key(sites.probes[previous->probe]) != line_key(site)) {
            std::string& heading = headings[line_key(site)];
            if (const ir::Source& file = source(site.location); heading.empty())
                heading = fmt::format("{}:{}: {}", std::filesystem::path(file.path).filename().string(),
                                      site.location.line,
                                      file.text ? trimmed(ir::line_of(*file.text, site.location.line)) : "");
            lines.push_back(heading);
            has_values = false;
        }
        if (!site.name.empty())
            lines.back() +=
                (std::exchange(has_values, true) ? ", " : "  => ") + spell_trace(site, event.words);
    }
    if (is_cut) lines.push_back(fmt::format("... and more, past the limit of {} values", events.size()));
    return lines;
}

} // namespace cuberef::check
