#include "marked.hpp"

#include <fstream>
#include <set>
#include <sstream>

namespace cuberef::test {
namespace {

std::string spelled(std::string text, bool faulty) {
    const std::string open = "«", close = "»";
    for (std::size_t start = text.find(open); start != std::string::npos; start = text.find(open)) {
        const std::size_t end = text.find(close, start);
        const std::string both = text.substr(start + open.size(), end - start - open.size());
        const std::size_t bar = both.find('|');
        text.replace(start, end + close.size() - start, faulty ? both.substr(0, bar) : both.substr(bar + 1));
    }
    return text;
}

} // namespace

testing::AssertionResult is_judged_as_marked(const std::string& text, const DeviceOptions& options) {
    std::set<std::pair<u32, std::string>> marks;
    std::istringstream lines(text);
    const std::string_view prefix = "// finding: ";
    u32 number = 0;
    for (std::string line; std::getline(lines, line);)
        if (const std::size_t at = (++number, line.find(prefix)); at != std::string::npos)
            marks.emplace(number, line.substr(at + prefix.size()));

    const std::vector<Finding> findings = gtest::findings_of(options, Program::parse(text));
    auto unmet = marks;
    bool are_all_marked = true;
    for (const Finding& finding : findings) {
        bool is_marked = false;
        for (const FindingPlace& place : finding.places) {
            const std::pair mark(place.line, std::string(name_of(finding.kind)));
            is_marked |= marks.contains(mark);
            unmet.erase(mark);
        }
        are_all_marked &= is_marked;
    }
    return gtest::with_findings(unmet.empty() && are_all_marked, findings) << "\nin " << text;
}

void expect_pair(const std::string& text, const DeviceOptions& options) {
    ASSERT_NE(text.find("// finding: "), std::string::npos);
    EXPECT_TRUE(is_judged_as_marked(spelled(text, true), options));
    EXPECT_NO_FINDINGS(options, Program::parse(spelled(text, false))) << "\nin " << spelled(text, false);
}

Finding only_finding(const std::string& text, const DeviceOptions& options) {
    const std::vector<Finding> findings = gtest::findings_of(options, Program::parse(text));
    EXPECT_EQ(findings.size(), 1) << diagnostics(findings);
    return findings.at(0);
}

std::string diagnostics(const std::vector<Finding>& findings) {
    std::string text;
    for (const Finding& finding : findings)
        text += finding.diagnostic + "\n";
    return text;
}

std::string text_of(const std::filesystem::path& file) {
    std::ostringstream text;
    text << std::ifstream(file).rdbuf();
    return text.str();
}

} // namespace cuberef::test
