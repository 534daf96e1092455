#pragma once

#include <cuberef/backend.hpp>
#include <cuberef/compare.hpp>

namespace cuberef {

enum class Verdict : u8 {
    Match,        ///< Every element is within the tolerance.
    Allowed,      ///< The model allows each difference.
    KernelFault,  ///< The results differ or never came, and the checker has a finding.
    BackendFault, ///< The same for a kernel that is clean.
    Unsupported,  ///< The backend lacks something, and nothing was compared.
};

/// Indexed by `Verdict`.
inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"match", "allowed", "kernel-fault", "backend-fault", "unsupported"});
/// Indexed by `Failure`.
inline constexpr auto failure_names = std::to_array<std::string_view>({"error", "crash", "hang"});

struct DiffOptions {
    Tolerance tolerance{};
    /// The reference's engine, threads, timeout and waivers. The backend's traits decide the rest.
    DeviceOptions reference{.engine = Engine::Interp};
    /// No difference is put down to a `Freedom`.
    bool strict = false;
    /// Findings that are no excuse, because the backend promises the reference's result for them.
    std::vector<FindingKind> defined{};
};

struct BufferDiff {
    std::string name;
    RawBuffer expected, actual;
    Comparison comparison{};
    /// One for each element; empty if all are identical.
    std::vector<Mark> marks{};
    /// How many mismatches each `Freedom` explains.
    std::array<u64, freedom_names.size()> allowed{};
    /// The elements of a row, if it is known: a tensor's pitch, or else a 2-D launch's width.
    u64 columns = 0;
};

struct DiffReport {
    std::string kernel, backend;
    Verdict verdict = Verdict::Match;
    /// Set if the backend gave no results.
    std::optional<Failure> failure{};
    /// What the backend said of that, or what it lacks.
    std::string message{};
    /// Every `mut` buffer, and any other that the backend changed.
    std::vector<BufferDiff> buffers{};

    struct Element {
        std::string buffer;
        Mismatch mismatch;
        /// On the reference. Empty if nothing there writes the element.
        std::optional<Writer> writer{};
    };
    /// The first wrong element, or else the first allowed one.
    std::optional<Element> first{};
    /// The checker runs only after a mismatch or a failure.
    std::vector<Finding> findings{};

    bool passed() const { return verdict == Verdict::Match || verdict == Verdict::Allowed; }
    /// One line: the verdict and its reason.
    std::string headline() const;
    /// All of it, for a person.
    std::string text() const;
    /// The same as a page that needs no other file, with a map of each buffer's errors.
    std::string html() const;
};

/// Runs copies of the job on the reference and on the backend, and compares their buffers.
/// Throws only what the reference throws, and the backend's `InputError`.
DiffReport diff(const Job& job, Backend& backend, const DiffOptions& options = {});

inline DiffReport diff(const Program& program, Backend& backend, const DiffOptions& options = {}) {
    return diff(Job::from(program), backend, options);
}

} // namespace cuberef
