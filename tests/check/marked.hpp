#pragma once

#include <cuberef/gtest/check.hpp>

namespace cuberef::test {

/// Whether the findings are exactly those that comments of the form `// finding: KIND` mark: each mark has a
/// finding that involves its line, and each finding has a mark.
testing::AssertionResult is_judged_as_marked(const std::string& text, const DeviceOptions& options = {});

/// Tests a fault and its repair. In `text`, «faulty|repaired» gives both spellings. The faulty kernel must be
/// judged as marked, and the repaired one must be clean.
void expect_pair(const std::string& text, const DeviceOptions& options = {});

/// The only finding of a kernel.
Finding only_finding(const std::string& text, const DeviceOptions& options = {});

std::string diagnostics(const std::vector<Finding>& findings);
std::string text_of(const std::filesystem::path& file);

} // namespace cuberef::test
