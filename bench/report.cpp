#include "report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace cuberef::bench {
namespace {

using Figure = std::optional<double>;

/// One column's figures for one kernel, or for all of them.
struct Figures {
    Figure launch, ratio, compile;
};

bool has_ratio(std::span<const Column> columns, const Column& column) {
    return !column.is_peer && std::ranges::any_of(columns, &Column::is_peer);
}

std::vector<Figures> figures_of(std::span<const Column> columns, const Row& row) {
    Figure fastest_peer;
    for (std::size_t i = 0; i < columns.size(); ++i)
        if (const auto& timing = row.timings[i]; timing && columns[i].is_peer)
            fastest_peer = std::min(timing->launch, fastest_peer.value_or(timing->launch));

    std::vector<Figures> figures(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const auto& timing = row.timings[i];
        if (!timing) continue;
        figures[i] = {timing->launch, {}, timing->compile};
        if (fastest_peer && !columns[i].is_peer) figures[i].ratio = *fastest_peer / timing->launch;
    }
    return figures;
}

/// Geometric means. Where a kernel lacks a figure there is none, since it would be over another set.
std::vector<Figures> means_of(std::span<const Column> columns, std::span<const Row> rows) {
    std::vector<Figures> means(columns.size(), {1.0, 1.0, 1.0});
    const double weight = 1 / static_cast<double>(rows.size());
    for (const Row& row : rows) {
        const std::vector<Figures> figures = figures_of(columns, row);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            for (const auto member : {&Figures::launch, &Figures::ratio, &Figures::compile}) {
                Figure& mean = means[i].*member;
                const Figure& figure = figures[i].*member;
                mean = mean && figure ? Figure(*mean * std::pow(*figure, weight)) : std::nullopt;
            }
        }
    }
    return means;
}

struct Cells {
    std::string launch, ratio, compile;
};

void print_line(std::span<const Column> columns, std::string_view label,
                const std::function<Cells(std::size_t)>& cells_of) {
    Cells line;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Cells cells = cells_of(i);
        line.launch += fmt::format("{:>11}", cells.launch);
        if (has_ratio(columns, columns[i])) line.ratio += fmt::format("{:>9}", cells.ratio);
        line.compile += fmt::format("{:>9}", cells.compile);
    }
    fmt::print("{:<18}{} |{}{}{}\n", label, line.launch, line.ratio, line.ratio.empty() ? "" : " |",
               line.compile);
    std::fflush(stdout);
}

void print_figures(std::span<const Column> columns, std::string_view label,
                   const std::vector<Figures>& figures) {
    const auto text = [](Figure figure, int digits) {
        return figure ? fmt::format("{:.{}f}", *figure, digits) : "-";
    };
    print_line(columns, label, [&](std::size_t i) {
        return Cells{text(figures[i].launch, 3), text(figures[i].ratio, 2), text(figures[i].compile, 1)};
    });
}

using Json = nlohmann::ordered_json;

Json to_json(std::span<const Column> columns, const std::vector<Figures>& figures) {
    Json result = Json::object();
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const auto add = [&](const char* key, Figure figure) {
            if (figure) result[columns[i].name][key] = *figure;
        };
        add("launch_ms", figures[i].launch);
        add("ratio", figures[i].ratio);
        add("compile_ms", figures[i].compile);
    }
    return result;
}

} // namespace

void print_heading(std::span<const Column> columns) {
    for (const Column& column : columns)
        fmt::print("{}: {}{}\n", column.name, column.contender ? "" : "missing: ", column.note);
    fmt::print("\nms a launch | {}ms to compile\n\n",
               has_ratio(columns, columns.front()) ? "the faster peer's time over ours | " : "");
    print_line(columns, "kernel",
               [&](std::size_t i) { return Cells{columns[i].name, columns[i].name, columns[i].name}; });
}

void print_row(std::span<const Column> columns, const Row& row) {
    print_figures(columns, row.kernel, figures_of(columns, row));
    for (const std::string& problem : row.problems)
        fmt::print("  {}\n", problem);
}

void print_summary(std::span<const Column> columns, std::span<const Row> rows) {
    if (rows.size() > 1) print_figures(columns, "geometric mean", means_of(columns, rows));
}

void print_json(std::span<const Column> columns, std::span<const Row> rows) {
    Json report{{"versions", Json::object()}, {"missing", Json::object()}};
    for (const Column& column : columns)
        report[column.contender ? "versions" : "missing"][column.name] = column.note;
    for (const Row& row : rows) {
        Json results = to_json(columns, figures_of(columns, row));
        for (std::size_t i = 0; i < columns.size(); ++i)
            if (const auto& timing = row.timings[i]) results[columns[i].name]["source"] = timing->source;
        report["kernels"].push_back({{"name", row.kernel}, {"results", results}, {"problems", row.problems}});
    }
    report["geometric_mean"] = to_json(columns, means_of(columns, rows));
    fmt::print("{}\n", report.dump(2, ' ', false, Json::error_handler_t::replace));
}

} // namespace cuberef::bench
