#pragma once

#include "engine/executable.hpp"
#include "passes/launch_question.hpp"

#include <span>
#include <vector>

namespace cuberef::runtime {

/// A launch as far as code can be specialised on it.
struct LaunchValues {
    std::span<const engine::Binding> bindings;
    Dim3 cubes;

    /// Nothing if the launch has no such parameter or bytes.
    std::optional<u64> answer(const passes::Question& question) const;
};

/// The answers that one variant was built on.
class Assumptions {
public:
    bool empty() const { return answers_.empty(); }
    bool hold_in(const LaunchValues& launch) const;
    /// Appends the questions that `launch` answers otherwise.
    void add_broken(const LaunchValues& launch, std::vector<passes::Question>& broken) const;
    /// Answers for `launch` and notes the answer, unless it has too many already.
    std::optional<u64> make(const passes::Question& question, const LaunchValues& launch);

private:
    std::vector<std::pair<passes::Question, u64>> answers_;
};

} // namespace cuberef::runtime
