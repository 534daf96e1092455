#include "measure.hpp"

#include "compare.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::bench {
namespace {

/// Each entry launches for this long in each round.
constexpr std::chrono::milliseconds turn_length{40};

struct Trial {
    std::size_t column;
    Entry entry;
    std::vector<double> turns{};
};

/// The first launch meets the caches and threads as the previous entry left them, so it counts only when it
/// fills the turn alone.
double time_turn(const Entry& entry) {
    const auto end = std::chrono::steady_clock::now() + turn_length;
    const double first = entry.launch();
    std::vector<double> times;
    while (std::chrono::steady_clock::now() < end)
        times.push_back(entry.launch());
    return times.empty() ? first : median(std::move(times));
}

struct Reference {
    std::string name;
    Outputs outputs;
};

void require_agreement(const Kernel& kernel, const Reference& reference, const Outputs& outputs,
                       double tolerance) {
    std::size_t position = 0;
    for (const Parameter& parameter : kernel.parameters()) {
        if (!parameter.is_mutable) continue;
        const std::string difference = first_difference(parameter.type.scalar, reference.outputs[position],
                                                        outputs[position], tolerance);
        if (!difference.empty())
            throw std::runtime_error(
                fmt::format("MISMATCH with {} in \"{}\": {}", reference.name, parameter.name, difference));
        ++position;
    }
}

} // namespace

Workload load(const std::filesystem::path& file) {
    const Program program = Program::load(file);
    const auto cubes = program.cubes(), dim = program.dim();
    if (!cubes || !dim) throw InputError(file.string() + ": a benchmark needs a launch block");
    return {program, program.make_inputs(), *cubes, *dim};
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Row measure(const std::filesystem::path& file, std::span<const Column> columns, unsigned rounds) {
    const Workload workload = load(file);
    Row row{file.stem(), std::vector<std::optional<Timing>>(columns.size()), {}};
    // One contender's failure is reported, and costs the others nothing.
    const auto attempt = [&](std::size_t column, const std::string& source, const auto& step) {
        try {
            step();
            return true;
        } catch (const std::exception& error) {
            row.problems.push_back(fmt::format("{} on {}: {}", source, columns[column].name, error.what()));
            return false;
        }
    };

    std::vector<Trial> trials;
    std::optional<Reference> reference;
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Column& column = columns[i];
        if (!column.contender) continue;
        for (const std::filesystem::path& source : column.contender->sources(file)) {
            attempt(i, source.filename(), [&] {
                Outputs outputs;
                Entry entry = column.contender->start(source, workload, outputs);
                if (reference && !outputs.empty())
                    require_agreement(workload.program.kernel(), *reference, outputs,
                                      column.is_peer ? peer_tolerance : 0);
                else if (!outputs.empty())
                    reference = {column.name, std::move(outputs)};
                trials.push_back({i, std::move(entry)});
            });
        }
    }

    for (unsigned round = 0; round < rounds; ++round) {
        for (auto trial = trials.begin(); trial != trials.end();) {
            const bool timed = attempt(trial->column, trial->entry.source,
                                       [&] { trial->turns.push_back(time_turn(trial->entry)); });
            trial = timed ? trial + 1 : trials.erase(trial);
        }
    }

    for (const Trial& trial : trials) {
        const Timing timing{trial.entry.source, median(trial.turns), trial.entry.compile_time};
        std::optional<Timing>& best = row.timings[trial.column];
        if (!best || timing.launch < best->launch) best = timing;
    }
    for (std::size_t i = 0; i < columns.size(); ++i)
        if (columns[i].contender) attempt(i, file.filename(), [&] { columns[i].contender->clear(); });
    return row;
}

} // namespace cuberef::bench
