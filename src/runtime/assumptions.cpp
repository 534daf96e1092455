#include "runtime/assumptions.hpp"

#include <algorithm>
#include <cstring>

namespace cuberef::runtime {

using passes::Question;

std::optional<u64> LaunchValues::answer(const Question& question) const {
    if (question.kind == Question::Kind::CubeCount) return cubes[question.which];
    if (question.which >= bindings.size()) return std::nullopt;
    const engine::Binding& memory = bindings[question.which];
    if (question.kind == Question::Kind::Bytes) return memory.bytes;
    if (question.offset + question.size > memory.bytes) return std::nullopt;
    u64 bits = 0;
    std::memcpy(&bits, memory.data + question.offset, question.size);
    return bits;
}

bool Assumptions::hold_in(const LaunchValues& launch) const {
    return std::ranges::all_of(answers_,
                               [&](const auto& entry) { return launch.answer(entry.first) == entry.second; });
}

void Assumptions::add_broken(const LaunchValues& launch, std::vector<Question>& broken) const {
    for (const auto& [question, answer] : answers_)
        if (launch.answer(question) != answer) broken.push_back(question);
}

std::optional<u64> Assumptions::make(const Question& question, const LaunchValues& launch) {
    // Each is tested at every launch.
    constexpr std::size_t most = 128;
    for (const auto& [asked, answer] : answers_)
        if (asked == question) return answer;
    const std::optional<u64> answer = answers_.size() < most ? launch.answer(question) : std::nullopt;
    if (answer) answers_.emplace_back(question, *answer);
    return answer;
}

} // namespace cuberef::runtime
