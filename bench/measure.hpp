#pragma once

#include "contender.hpp"

namespace cuberef::bench {

/// An engine or peer that was asked for.
struct Column {
    std::string name;
    bool is_peer = false;
    /// Null when it is missing.
    std::unique_ptr<Contender> contender;
    /// Its version, or why it is missing.
    std::string note;
};

/// In milliseconds.
struct Timing {
    std::string source;
    double launch = 0;
    double compile = 0;
};

struct Row {
    std::string kernel;
    /// One for each column; empty where it has no such kernel, failed, or gave other results.
    std::vector<std::optional<Timing>> timings;
    /// Each failure and mismatch, in words.
    std::vector<std::string> problems;
};

/// Compares the results of one kernel on all columns with those of the first, then times it in turns.
Row measure(const std::filesystem::path& file, std::span<const Column> columns, unsigned rounds);

Workload load(const std::filesystem::path& file);
double median(std::vector<double> values);

} // namespace cuberef::bench
