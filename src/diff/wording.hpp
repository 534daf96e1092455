#pragma once

#include <cuberef/diff.hpp>

/// Sentences that the text and the page share.
namespace cuberef::differ {

/// "out: [f32; 4096]: 12 elements differ, ...".
std::string summary_of(const BufferDiff& buffer);
/// The largest errors; empty if there are none.
std::string extremes_of(const Comparison& comparison);
/// The element, its two values, and who wrote it. One line each.
std::vector<std::string> describe_first(const DiffReport& report);

/// The summary, the extremes and the histogram.
std::string buffer_text(const BufferDiff& buffer);
/// "out[17] (row 1, column 1) is 2.5, not 2.0: 3 ULPs apart".
std::string describe(const BufferDiff& buffer, const Mismatch& mismatch);

/// A page with a map for each buffer. `headline` and `notes` are plain text.
std::string page(Verdict verdict, std::string_view headline, std::span<const std::string> notes,
                 std::span<const BufferDiff> buffers);

} // namespace cuberef::differ
