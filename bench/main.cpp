// Times kernels on our engines and on the OpenCL peers. docs/performance.md has the method.
#include "report.hpp"
#include "targets.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

namespace cuberef::bench {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

struct Options {
    Names kernels;
    Names engines{"jit", "interp"};
    Names peers{"intel", "pocl"};
    unsigned rounds = 7;
    bool json = false;
    bool checks = false;
    bool targets = false;
};

std::vector<fs::path> kernels_in(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const fs::path& file : fs::directory_iterator(folder))
        if (file.extension() == ".cube") files.push_back(file);
    if (files.empty()) throw InputError(folder.string() + ": no .cube files in this folder");
    std::ranges::sort(files);
    return files;
}

std::vector<fs::path> kernel_files(const Names& names) {
    const fs::path folder = CUBEREF_BENCH_KERNELS;
    if (names.empty()) return kernels_in(folder);
    std::vector<fs::path> files;
    for (const std::string& name : names) {
        const fs::path file = name.ends_with(".cube") ? fs::path(name) : folder / (name + ".cube");
        if (fs::exists(file))
            files.push_back(file);
        else if (fs::is_directory(name))
            std::ranges::copy(kernels_in(name), std::back_inserter(files));
        else
            throw InputError(file.string() + ": no such kernel");
    }
    return files;
}

/// Our engines come first, so that one of them is the reference for results.
std::vector<Column> make_columns(const Options& options) {
    std::vector<Column> columns;
    const auto add = [&](const Names& names, bool is_peer) {
        for (const std::string& name : names) {
            if (name == "none" || std::ranges::contains(columns, name, &Column::name)) continue;
            Column& column = columns.emplace_back(Column{name, is_peer, {}, {}});
            try {
                column.contender = is_peer ? make_peer(name) : make_engine(name);
                column.note = column.contender->version();
            } catch (const std::exception& error) {
                column.note = error.what();
            }
        }
    };
    add(options.engines, false);
    add(options.peers, true);
    if (columns.empty()) throw InputError("there is neither an engine nor a peer to time");
    return columns;
}

int run(const Options& options) {
    const std::vector<fs::path> files = kernel_files(options.kernels);
    const std::vector<Column> columns = make_columns(options);
    if (!options.json) print_heading(columns);
    std::vector<Row> rows;
    for (const fs::path& file : files) {
        rows.push_back(measure(file, columns, options.rounds));
        if (!options.json) print_row(columns, rows.back());
    }
    // Oclgrind cannot run them all, and the mean is over those that it can.
    if (options.checks)
        std::erase_if(rows, [](const Row& row) { return row.problems.empty() && !row.timings.back(); });
    (options.json ? print_json : print_summary)(columns, rows);
    return std::ranges::all_of(rows, [](const Row& row) { return row.problems.empty(); }) ? 0 : 1;
}

} // namespace
} // namespace cuberef::bench

int main(int argc, char** argv) try {
    cuberef::bench::Options options;
    CLI::App app("Times kernels on cuberef's engines and on CPU OpenCL runtimes.", "./dev bench");
    app.add_option("kernels", options.kernels,
                   "Names from bench/kernels (all by default), .cube files, or folders of them");
    const auto add_list = [&](const char* flag, auto& names, const char* help) {
        auto choices = names;
        choices.emplace_back("none");
        app.add_option(flag, names, help)
            ->delimiter(',')
            ->allow_extra_args(false)
            ->check(CLI::IsMember(choices))
            ->capture_default_str();
    };
    add_list("--engines", options.engines, "Our engines, with commas between them");
    add_list("--peers", options.peers, "The peers, with commas between them");
    app.add_option("--rounds", options.rounds, "How many turns each one gets")
        ->check(CLI::Range(1, 1000))
        ->capture_default_str();
    app.add_flag("--check", options.checks, "Time the checker against Oclgrind --data-races");
    app.add_flag("--targets", options.targets, "Measure latencies, the choice of engine, scaling and memory");
    app.add_flag("--json", options.json, "Print one JSON object in place of the table");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    if (options.targets) {
        cuberef::bench::report_targets();
        return 0;
    }
    if (options.checks) {
        options.engines = {"interp", "check"};
        options.peers = {"oclgrind"};
    }
    return cuberef::bench::run(options);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
