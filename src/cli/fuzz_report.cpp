#include "cli/fuzz_report.hpp"

#include "cli/json.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cuberef::cli {
namespace {

using generate::Coverage;

std::string xml(const std::string& text) {
    std::string escaped;
    for (const char c : printable(text))
        escaped += std::string_view("<>&\"").contains(c) ? fmt::format("&#{};", int{c}) : std::string(1, c);
    return escaped;
}

std::string coverage_text(const Coverage::Summary& covered, bool in_full) {
    constexpr std::size_t most_named = 12;
    std::string text =
        fmt::format("coverage: {} of {} ops, {} of {} types, {} of {} pairs of an op and a type\n",
                    covered.ops, covered.ops + covered.uncovered_ops.size(), covered.types,
                    covered.types + covered.uncovered_types.size(), covered.pairs, covered.possible_pairs);
    std::vector<std::string> missed = covered.uncovered_ops;
    std::ranges::copy(covered.uncovered_types, std::back_inserter(missed));
    if (in_full) std::ranges::copy(covered.uncovered_pairs, std::back_inserter(missed));
    if (!in_full && missed.size() > most_named) {
        missed[most_named] = fmt::format("and {} more", missed.size() - most_named);
        missed.resize(most_named + 1);
    }
    return missed.empty() ? text : text + fmt::format("not covered: {}\n", fmt::join(missed, ", "));
}

std::string first_line(const std::string& text) {
    return text.substr(0, text.find('\n'));
}

} // namespace

std::string printable(std::string text) {
    std::ranges::replace_if(text, [](char c) { return (c < ' ' || c > '~') && c != '\n' && c != '\t'; }, '?');
    return text;
}

std::string FuzzReport::text(bool in_full) const {
    const generate::Tally& tally = state.tally;
    std::string text;
    for (std::size_t i = 0; i < tally.groups.size(); ++i) {
        const auto& [reproducer, count] = tally.groups[i];
        text += fmt::format("{}: case {}{}\n    {}\n    {}\n", reproducer.signature, reproducer.number,
                            count > 1 ? fmt::format(" and {} more", count - 1) : "",
                            first_line(reproducer.report), commands[i]);
    }
    for (const auto& [reason, count] : tally.lacks)
        text += fmt::format("skipped {}: {}\n", count, reason);
    text += coverage_text(tally.coverage.summary(options.each.scope), in_full);
    text += fmt::format("{}, seed {}: {} compared in {:.1f} s, {} mismatched", backend, options.each.seed,
                        tally.compared, state.seconds, tally.mismatches);
    if (tally.allowed > 0) text += fmt::format(", {} differed as the model allows", tally.allowed);
    if (tally.skipped() > 0) text += fmt::format(", {} skipped", tally.skipped());
    return text + "\n";
}

std::string FuzzReport::json() const {
    const generate::Tally& tally = state.tally;
    Json reproducers = Json::array();
    for (std::size_t i = 0; i < tally.groups.size(); ++i) {
        const auto& [reproducer, count] = tally.groups[i];
        reproducers.push_back({{"file", files[i]},
                               {"command", commands[i]},
                               {"case", reproducer.number},
                               {"count", count},
                               {"signature", reproducer.signature},
                               {"report", reproducer.report}});
    }
    const Coverage::Summary covered = tally.coverage.summary(options.each.scope);
    return dump({{"against", backend},
                 {"seed", options.each.seed},
                 {"cases", tally.compared},
                 {"mismatches", tally.mismatches},
                 {"seconds", state.seconds},
                 {"allowed", tally.allowed},
                 {"skipped", tally.skipped()},
                 {"skipped_for", tally.lacks},
                 {"reproducers", reproducers},
                 {"coverage",
                  {{"ops", covered.ops},
                   {"types", covered.types},
                   {"pairs", covered.pairs},
                   {"uncovered_ops", covered.uncovered_ops},
                   {"uncovered_types", covered.uncovered_types},
                   {"uncovered_pairs", covered.uncovered_pairs}}}});
}

/// One test for the cases that passed, one for each group of mismatches, and one for each reason to skip.
std::string FuzzReport::junit() const {
    const generate::Tally& tally = state.tally;
    const generate::Shard shard = options.shard;
    const std::string suite =
        xml(fmt::format("cuberef fuzz against {}, seed {}{}", backend, options.each.seed,
                        shard.count > 1 ? fmt::format(", shard {}/{}", shard.index, shard.count) : ""));
    std::vector<std::string> tests;
    const auto add = [&](const std::string& name, const std::string& element) {
        tests.push_back(fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", suite,
                                    xml(name), element));
    };
    if (const u64 passed = tally.compared - tally.mismatches; passed > 0)
        add("cases that match", fmt::format("<system-out>{} cases</system-out>", passed));
    for (std::size_t i = 0; i < tally.groups.size(); ++i) {
        const auto& [reproducer, count] = tally.groups[i];
        add(reproducer.signature,
            fmt::format(
                "<failure message=\"{}\">{}</failure>", xml(first_line(reproducer.report)),
                xml(fmt::format("{} of this kind, first case {}\n{}\n\n{}\n{}", count, reproducer.number,
                                commands[i], reproducer.text, reproducer.report))));
    }
    for (const auto& [reason, count] : tally.lacks)
        add(reason, fmt::format("<skipped message=\"{} cases\"/>", count));
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3f}\">\n"
        "{}  </testsuite>\n</testsuites>\n",
        suite, tests.size(), tally.groups.size(), tally.lacks.size(), state.seconds, fmt::join(tests, ""));
}

} // namespace cuberef::cli
