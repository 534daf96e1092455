#include "diff/compare.hpp"
#include "diff/wording.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace cuberef {
namespace differ {
namespace {

/// A larger buffer shares each cell among a block of elements, so a page stays small.
constexpr u64 most_cells_across = 256;
constexpr u64 map_pixels = 640;
constexpr std::size_t listed_elements = 12;

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.25em; padding: .6em .8em; border-left: 6px solid #c62828; background: #f4f5f7 }
h1.match { border-color: #2e7d32 } h1.allowed { border-color: #f0a020 } h1.unsupported { border-color: #8892a0 }
h2 { font-size: 1.05em; margin-top: 2em }
h1, h2, pre, li { overflow-wrap: anywhere }
pre, li { font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap }
.beside { display: flex; flex-wrap: wrap; gap: 2em; align-items: flex-start }
figure { margin: 0; max-width: 642px } figcaption { font-size: .85em; color: #566070 }
svg { border: 1px solid #b8bfc9; shape-rendering: crispEdges; max-width: 100% }
td { padding: 0 .8em 0 0; white-space: nowrap } td + td { text-align: right }
.bar { height: .8em; min-width: 1px; background: #566070 }
.key { display: inline-block; width: .8em; height: .8em; margin: 0 .3em 0 .8em; border: 1px solid #b8bfc9 }
)";

struct Colour {
    std::string_view meaning, value;
};
/// Indexed by `Mark`.
constexpr auto colours = std::to_array<Colour>({{"identical", "#f4f5f7"},
                                                {"within the tolerance", "#8ab8e6"},
                                                {"allowed", "#f0a020"},
                                                {"wrong", "#c62828"}});

std::string escaped(std::string_view text) {
    std::string safe;
    for (const char c : text) {
        const bool is_control = static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t';
        if (is_control)
            safe += "&#xFFFD;";
        else if (std::string_view("&<>\"'").contains(c))
            safe += fmt::format("&#{};", static_cast<int>(c));
        else
            safe += c;
    }
    return safe;
}

u64 divide_up(u64 count, u64 by) {
    return (count + by - 1) / by;
}

/// The worst mark of each block of a buffer.
class Map {
public:
    explicit Map(const BufferDiff& buffer)
        : count_(buffer.marks.size()), is_wrapped_(buffer.columns < 2),
          columns_(is_wrapped_ ? std::bit_ceil(static_cast<u64>(std::sqrt(count_)))
                               : std::min(buffer.columns, count_)),
          rows_(divide_up(count_, columns_)), block_width_(divide_up(columns_, most_cells_across)),
          block_height_(divide_up(rows_, most_cells_across)), width_(divide_up(columns_, block_width_)),
          height_(divide_up(rows_, block_height_)), cells_(width_ * height_) {
        for (u64 i = 0; i < count_; ++i) {
            if (buffer.marks[i] == Mark::Identical) continue;
            Mark& cell = cells_[i / columns_ / block_height_ * width_ + i % columns_ / block_width_];
            cell = std::max(cell, buffer.marks[i]);
        }
    }

    std::string figure() const {
        const u64 longest = std::max(rows_, columns_);
        const auto pixels = [&](u64 extent, u64 cells) {
            return cells * std::clamp<u64>(divide_up(map_pixels * extent / longest, cells), 2,
                                           std::max<u64>(2, std::min<u64>(32, map_pixels / cells)));
        };
        std::string svg = fmt::format(
            R"(<figure><svg role="img" aria-label="Where the errors lie" width="{}" height="{}" viewBox="0 0 {} {}" )"
            R"(preserveAspectRatio="none" style="background: {}">)",
            pixels(columns_, width_), pixels(rows_, height_), width_, height_, colours[0].value);
        for (const Mark mark : {Mark::Tolerated, Mark::Allowed, Mark::Wrong})
            svg += fmt::format("\n<path fill=\"{}\" d=\"{}\"/>",
                               colours[static_cast<std::size_t>(mark)].value, outline(mark));
        return svg + "</svg>\n<figcaption>" + caption() + "</figcaption></figure>\n";
    }

private:
    /// A rectangle for each run of cells in a row.
    std::string outline(Mark mark) const {
        std::string path;
        for (u64 y = 0; y < height_; ++y)
            for (u64 x = 0; x < width_; ++x) {
                const u64 start = x;
                while (x < width_ && cells_[y * width_ + x] == mark)
                    ++x;
                if (x > start) path += fmt::format("M{0} {1}H{2}v1H{0}z", start, y, x);
            }
        return path;
    }

    std::string caption() const {
        std::string text = is_wrapped_
                               ? fmt::format("The buffer, wrapped into rows of {}.", columns_)
                               : fmt::format("{} rows of {} columns, row 0 at the top.", rows_, columns_);
        if (block_width_ * block_height_ > 1)
            text += fmt::format(" A cell shows the worst of {} &times; {} elements.", block_height_,
                                block_width_);
        text += "<br>";
        for (const auto& [meaning, value] : colours)
            text += fmt::format(R"(<span class="key" style="background: {}"></span>{})", value, meaning);
        return text;
    }

    u64 count_;
    bool is_wrapped_;
    u64 columns_, rows_;
    u64 block_width_, block_height_;
    u64 width_, height_;
    std::vector<Mark> cells_;
};

std::string histogram_table(const Comparison& comparison) {
    constexpr u64 bar_pixels = 140;
    std::string table = "<table>\n";
    for (const ErrorHistogram::Row& row : comparison.histogram.rows())
        table += fmt::format(
            "<tr><td>{}</td><td>{}</td><td><div class=\"bar\" style=\"width: {}px\"></div></td></tr>\n",
            row.label, row.count, row.count * bar_pixels / comparison.count);
    return table + "</table>\n";
}

std::string wrong_elements(const BufferDiff& buffer) {
    std::string items;
    auto next = std::ranges::find(buffer.marks, Mark::Wrong);
    for (std::size_t listed = 0; listed < listed_elements && next != buffer.marks.end(); ++listed) {
        const Mismatch mismatch = mismatch_at(buffer.expected, buffer.actual, next - buffer.marks.begin());
        items += "<li>" + escaped(describe(buffer, mismatch)) + "</li>\n";
        next = std::find(next + 1, buffer.marks.end(), Mark::Wrong);
    }
    return items.empty() ? "" : "<p>The first wrong elements:</p>\n<ol>\n" + items + "</ol>\n";
}

std::string section(const BufferDiff& buffer) {
    const Comparison& comparison = buffer.comparison;
    std::string html = "<h2>" + escaped(summary_of(buffer)) + "</h2>\n";
    if (comparison.histogram.identical == comparison.count) return html;
    return html + "<p>" + extremes_of(comparison) + "</p>\n<div class=\"beside\">\n" + Map(buffer).figure() +
           histogram_table(comparison) + "</div>\n" + wrong_elements(buffer);
}

} // namespace

std::string page(Verdict verdict, std::string_view headline, std::span<const std::string> notes,
                 std::span<const BufferDiff> buffers) {
    std::string html =
        fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{0}</title>
<style>{1}</style>
<h1 class="{2}">{0}</h1>
)",
                    escaped(headline), style, verdict_names[static_cast<std::size_t>(verdict)]);
    for (const std::string& note : notes)
        html += "<pre>" + escaped(note) + "</pre>\n";
    for (const BufferDiff& buffer : buffers)
        html += section(buffer);
    return html + "</html>\n";
}

} // namespace differ

std::string DiffReport::html() const {
    std::vector<std::string> notes;
    if (!message.empty()) notes.push_back(message);
    if (first) notes.push_back(fmt::format("{}", fmt::join(differ::describe_first(*this), "\n")));
    for (const Finding& finding : findings)
        notes.push_back(finding.diagnostic);
    return differ::page(verdict, headline(), notes, buffers);
}

} // namespace cuberef
