#pragma once

#include "generate/backends.hpp"
#include "generate/coverage.hpp"
#include "generate/sample.hpp"

#include <cuberef/diff.hpp>

#include <atomic>

namespace cuberef::generate {

/// What decides the outcome of each numbered case.
struct CaseOptions {
    u64 seed = 1;
    Scope scope{};
    /// The reference runs on one thread and without a timeout, whatever this says.
    DiffOptions diff{};
    bool shrinks = true;
};

/// A case in which the backend is at fault, made small.
struct Reproducer {
    u64 number = 0;
    /// Like mismatches have the same: how the backend failed, and the ops that are left.
    std::string signature;
    /// What the comparison says of this kernel.
    std::string report;
    /// A `.cube` file.
    std::string text;
    Setting setting{};
    /// The kinds that the checker finds in it. The shrinker keeps one only if the failure needs it.
    std::vector<std::string> findings{};
};

struct Outcome {
    Verdict verdict = Verdict::Match;
    Coverage coverage{};
    /// What the backend lacks.
    std::string lack{};
    std::optional<Reproducer> reproducer{};
};

/// Generates, compares and shrinks. Once `stop` is set it ends soon, with an outcome that means nothing.
/// Throws `InputError` if the backend was set up wrongly.
Outcome run_case(u64 number, Backends& backends, const CaseOptions& options, const std::atomic<bool>& stop);

} // namespace cuberef::generate
