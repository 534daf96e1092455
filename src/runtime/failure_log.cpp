#include "runtime/failure_log.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::runtime {
namespace {

using Layout = passes::FailureLogLayout;
using Kind = Layout::Wait::Kind;

constexpr u64 unwritten = ~u64{0};
constexpr std::size_t most_groups = 16;

u32 cube_of(u64 word) {
    return static_cast<u32>(word >> 32);
}

/// "units 0-3, 8", for ascending numbers.
std::string runs(std::string_view noun, const std::vector<u32>& numbers) {
    constexpr std::size_t longest = 60;
    std::string text = fmt::format("{}{} ", noun, numbers.size() > 1 ? "s" : "");
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        if (text.size() > longest) return fmt::format("{} and {} more", text, numbers.size() - first);
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1)
            ++last;
        text += fmt::format("{}{}", first > 0 ? ", " : "", numbers[first]);
        if (last > first) text += fmt::format("-{}", numbers[last]);
    }
    return text;
}

std::string barrier_state(const Layout::Wait& wait, std::span<const u32> record) {
    const u32 index = record[Layout::index_word];
    const u32 expected = record[Layout::expected_word];
    if (index >= wait.length)
        return fmt::format("at a barrier past the end of `{}`, which has {}", wait.name, wait.length);
    const std::string barrier = wait.length == 1 ? fmt::format("at barrier `{}`", wait.name)
                                                 : fmt::format("at barrier `{}[{}]`", wait.name, index);
    if (expected == ~u32{0}) return barrier + ", which nothing has initialised";
    const auto pending = static_cast<i32>(record[Layout::pending_word]);
    const i64 bytes = static_cast<i32>(record[Layout::bytes_word]);
    const std::string text =
        fmt::format("{}, whose phase {} still needs {} of {} arrival{}", barrier, record[Layout::phase_word],
                    std::max(pending, 0), expected, expected == 1 ? "" : "s");
    if (bytes < 0) return fmt::format("{}, and has received {} bytes more than it expects", text, -bytes);
    return bytes > 0 ? fmt::format("{} and {} bytes", text, bytes) : text;
}

std::string awaited(const Layout::Wait& wait, std::span<const u32> record) {
    switch (wait.kind) {
    case Kind::Barrier: return barrier_state(wait, record);
    case Kind::Flag: return fmt::format("for `{}[{}]` to change", wait.name, record[Layout::index_word]);
    case Kind::Cube: return fmt::format("at `{}` for the rest of the cube", wait.name);
    case Kind::Plane: break;
    }
    return fmt::format("at `{}` for the rest of the plane", wait.name);
}

} // namespace

FailureLog::FailureLog(const passes::Lowered& lowered)
    : lowered_(lowered),
      words_(lowered.failures.first_unit_word() +
                 (lowered.failures.waits.empty() ? 0 : lowered.specialisation.units() * Layout::unit_words),
             unwritten) {}

engine::Binding FailureLog::binding() {
    return {reinterpret_cast<std::byte*>(words_.data()), words_.size() * sizeof(u64)};
}

void FailureLog::check(const engine::Binding* bindings) const {
    const u64 fault = words_[Layout::fault_word];
    const u64 deadlock = words_[Layout::deadlock_word];
    const auto strays = std::span(words_).subspan(Layout::first_stray_word, lowered_.failures.strays.size());
    const auto stray = std::ranges::min_element(strays, {}, cube_of);
    // A cube that strays or faults often deadlocks as a result.
    if (stray != strays.end() && *stray != unwritten && cube_of(*stray) <= cube_of(std::min(fault, deadlock)))
        report_stray(stray - strays.begin(), bindings);
    if (fault != unwritten && cube_of(fault) <= cube_of(deadlock)) report_fault(fault);
    if (deadlock != unwritten) report_deadlock(cube_of(deadlock));
}

void FailureLog::report_fault(u64 word) const {
    const Layout::Fault& fault = lowered_.failures.faults.at(static_cast<u32>(word) >> Layout::unit_bits);
    throw LaunchError(ir::diagnostic(
        lowered_.kernel, fault.location,
        fmt::format("unit {} of cube {}: {}", word % (1U << Layout::unit_bits), cube_of(word), fault.cause)));
}

void FailureLog::report_stray(std::size_t site, const engine::Binding* bindings) const {
    const Layout::Stray& stray = lowered_.failures.strays[site];
    const u64 word = words_[Layout::first_stray_word + site];
    const auto index = static_cast<u32>(word);
    const u64 bytes = stray.parameter ? bindings[*stray.parameter].bytes : stray.bytes;
    const char* verb = ir::is_atomic(stray.code)  ? "has an atomic on"
                       : ir::is_store(stray.code) ? "writes"
                                                  : "reads";
    throw LaunchError(ir::diagnostic(
        lowered_.kernel, stray.location,
        fmt::format("out of bounds: cube {} {} `{}` at {}{}, but its length is {}", cube_of(word), verb,
                    stray.name, index, index == ~u32{0} ? " or more" : "", bytes / stray.type.bytes())));
}

std::string FailureLog::describe(const std::vector<u32>& units) const {
    const u32 width = lowered_.specialisation.plane;
    std::vector<u32> planes;
    std::size_t in_planes = 0;
    for (const u32 unit : units) {
        if (!planes.empty() && planes.back() == unit / width) continue;
        planes.push_back(unit / width);
        in_planes += std::min(width, lowered_.specialisation.units() - planes.back() * width);
    }
    const bool whole = units.size() > 1 && in_planes == units.size();
    return fmt::format("{} wait{}", whole ? runs("plane", planes) : runs("unit", units),
                       (whole ? planes : units).size() == 1 ? "s" : "");
}

void FailureLog::report_deadlock(u32 cube) const {
    std::vector<std::pair<Record, std::vector<u32>>> groups;
    for (u32 unit = 0; unit < lowered_.specialisation.units(); ++unit) {
        Record record{};
        const u64* words = &words_[lowered_.failures.first_unit_word() + unit * Layout::unit_words];
        if (cube_of(words[Layout::wait_word]) != cube) continue;
        for (std::size_t i = 0; i < record.size(); ++i)
            if (cube_of(words[i]) == cube) record[i] = static_cast<u32>(words[i]);
        auto group = std::ranges::find(groups, record, [](const auto& known) { return known.first; });
        if (group == groups.end()) group = groups.insert(group, {record, {}});
        group->second.push_back(unit);
    }

    std::string text;
    for (const auto& [record, units] : std::span(groups).first(std::min(groups.size(), most_groups))) {
        const Layout::Wait& wait = lowered_.failures.waits.at(record[Layout::wait_word]);
        text += text.empty() ? "" : "\n";
        text += ir::diagnostic(
            lowered_.kernel, wait.location,
            fmt::format("deadlock in cube {}: {} {}", cube, describe(units), awaited(wait, record)));
    }
    if (groups.size() > most_groups) text += fmt::format("\nand {} more waits", groups.size() - most_groups);
    throw LaunchError(text);
}

} // namespace cuberef::runtime
