#pragma once

#include "generate/edits.hpp"
#include "generate/inspect.hpp"
#include "generate/shrink.hpp"

#include <unordered_set>

namespace cuberef::generate {

/// Tries one edit after another, and keeps each that leaves a smaller sample that still fails.
class Shrinker {
public:
    Shrinker(Sample sample, const std::function<Trial(const Sample&)>& test, const Scope& scope);
    Sample run();

private:
    /// The weight of the ops, then that of the launch, of the inputs, and of the constants.
    using Size = std::array<u64, 4>;
    static Size size_of(const Sample& sample);

    // shrink.cpp
    /// Applies `edit` to a copy of the best sample, and gives whether that became the best. It must be
    /// smaller, or with `for_findings` have fewer kinds of finding.
    bool attempt(const std::function<void(Sample&)>& edit, bool for_findings = false);

    // shrink_kernel.cpp
    bool attempt_at(std::size_t op, const std::function<void(Sample&, Place)>& edit);
    void each_op(const std::function<void(std::size_t, const ir::Op&)>& try_edits);
    void drop_statements();
    void observe_earlier();
    void unwrap_regions();
    bool freeze(std::size_t op);
    void replace_values(bool by_constants);
    void simplify_constants();
    void narrow_lines();
    void drop_attributes();

    // shrink_launch.cpp
    bool attempt_geometry(Geometry geometry, u32 skipped_units = 0);
    void shrink_geometry();
    void lengthen_memories();
    void shrink_input(std::size_t input);
    void shrink_memories();

    Sample best_;
    Size size_;
    const std::function<Trial(const Sample&)>& test_;
    const Scope& scope_;
    /// The kinds that a candidate may have. Empty where the reference itself cannot run it.
    std::optional<FindingKinds> findings_;
    std::unordered_set<std::string> tried_;
    /// How often the test may yet be asked.
    unsigned trials_left_ = 2000;
};

} // namespace cuberef::generate
