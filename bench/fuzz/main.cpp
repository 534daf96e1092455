// How soon `cuberef fuzz` finds each planted fault, how small it makes it, and how many kernels it gets
// through. Arguments: a seed, and a part of the names of the faults to try, whose reproducers are then
// printed.
#include "planted_faults.hpp"
#include "runtime/workers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>

namespace cuberef::bench {
namespace {

constexpr double most_seconds = 60;
constexpr std::ptrdiff_t most_lines = 15;

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
    double cpu_seconds() const { return static_cast<double>(std::clock() - cpu_start_) / CLOCKS_PER_SEC; }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
    std::clock_t cpu_start_ = std::clock();
};

/// Gives whether it was found in time and made small enough.
bool try_fault(const PlantedFault& fault, u64 seed, bool shows_reproducer) {
    const Stopwatch watch;
    const generate::Tally tally =
        hunt(fault, seed, runtime::Workers::cores(), [&] { return watch.seconds() < most_seconds; });
    if (tally.groups.empty()) {
        fmt::print("| {:<38} | not found in {} cases |\n", fault.name, tally.done);
        return false;
    }
    const generate::Reproducer& found = tally.groups.front().reproducer;
    const std::ptrdiff_t lines = std::ranges::count(found.text, '\n');
    fmt::print("| {:<38} | {:>6} | {:>7.2f} | {:>5.2f} | {:>5} | {} |\n{}", fault.name, tally.done,
               watch.seconds(), watch.cpu_seconds(), lines, fmt::join(found.findings, ", "),
               shows_reproducer ? found.signature + "\n" + found.text : "");
    std::fflush(stdout);
    return lines <= most_lines;
}

bool succeeds(const std::string& command) {
    std::fflush(stdout);
    return std::system(command.c_str()) == 0; // NOLINT(bugprone-command-processor): our own words
}

/// Through the command, as users run it.
bool try_speed(std::string_view engine, u64 cases, double least_per_second) {
    const Stopwatch watch;
    const bool matches =
        succeeds(fmt::format("'{}' fuzz --against {} --cases {} >/dev/null", CUBEREF_COMMAND, engine, cases));
    const double rate = static_cast<double>(cases) / watch.seconds();
    fmt::print("against {}: {:.0f} kernels a second{}\n", engine, rate,
               matches ? "" : ", and the campaign failed");
    return matches && rate >= least_per_second;
}

/// The example's kernel under libFuzzer, with its fault out of reach.
bool try_input_fuzzing(u64 runs, double least_per_second) {
    const Stopwatch watch;
    const bool is_clean = succeeds(fmt::format("cd '{}' && '{}' -seed=1 -runs={} -verbosity=0 2>/dev/null",
                                               CUBEREF_SOURCE_DIR, CUBEREF_INPUT_FUZZING, runs));
    const double rate = static_cast<double>(runs) / watch.seconds();
    fmt::print("a kernel's inputs: {:.0f} executions a second{}\n", rate,
               is_clean ? "" : ", and the run failed");
    return is_clean && rate >= least_per_second;
}

void time_comparison() {
    constexpr std::size_t count = std::size_t{1} << 26;
    const std::vector<f32> expected(count, 1), same(count, 1), near(count, std::nextafter(1.F, 2.F));
    const auto speed_of = [&](const std::function<bool()>& is_equal) {
        const Stopwatch watch;
        if (!is_equal()) throw std::logic_error("the buffers differ");
        return 2e-9 * count * sizeof(f32) / watch.seconds();
    };
    fmt::print("comparing f32: {:.1f} GB/s if identical, {:.1f} if each is 1 ULP off; memcmp reads {:.1f}\n",
               speed_of([&] { return compare(expected, same).mismatches == 0; }),
               speed_of([&] { return compare(expected, near, {.ulps = 1}).mismatches == 0; }), speed_of([&] {
                   return std::memcmp(std::as_bytes(std::span(expected)).data(),
                                      std::as_bytes(std::span(same)).data(), count * sizeof(f32)) == 0;
               }));
}

bool run(u64 seed, std::string_view wanted) {
    bool all_well = true;
    fmt::print("| {:<38} |  Cases | Seconds |   CPU | Lines | Findings |\n|---|---|---|---|---|---|\n",
               "Fault");
    for (const PlantedFault& fault : planted_faults())
        if (fault.name.contains(wanted)) all_well &= try_fault(fault, seed, !wanted.empty());
    if (!wanted.empty()) return all_well;
    all_well &= try_speed("interp", 20000, 2000);
    if (is_available(Engine::Jit)) all_well &= try_speed("jit", 1000, 40);
    all_well &= try_input_fuzzing(200000, 20000);
    time_comparison();
    return all_well;
}

} // namespace
} // namespace cuberef::bench

int main(int count, char** words) {
    try {
        const bool all_well =
            cuberef::bench::run(count > 1 ? std::stoull(words[1]) : 1, count > 2 ? words[2] : "");
        std::puts(all_well ? "every target is met" : "a target is missed");
        return all_well ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\nusage: fuzz_bench [SEED [PART OF A FAULT'S NAME]]\n", error.what());
        return 2;
    }
}
