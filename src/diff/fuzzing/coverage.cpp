#include "diff/fuzzing/coverage.hpp"

#include "diff/fuzzing/probes.hpp"
#include "interp/observer.hpp"
#include "io/random.hpp"
#include "ir/diagnostic.hpp"
#include "runtime/execution.hpp"

#include <fmt/core.h>

#include <cstring>

namespace cuberef::differ {
namespace {

/// A kernel with more sites than there is room for shares counters among them.
constexpr std::size_t counters_per_site = 128;

struct Endless {
    ir::Location loop;
};

/// What one site has seen in an execution.
struct Tally {
    /// Units for which a condition was false and true, and the times that they parted ways.
    std::array<u64, 3> hits{};
    /// The operands that came nearest without being equal, and how near: from 1 to 64.
    u64 left = 0, right = 0;
    unsigned distance = 0;
};

unsigned distance_of(Sight sight, u64 left, u64 right) {
    // Bit flips bring numbers to equality, and small steps across a bound.
    if (sight == Sight::Equality) return std::popcount(left ^ right);
    return std::bit_width(left > right ? left - right : right - left);
}

} // namespace

class CoverageRunner::State final : interp::Observer, interp::Observers {
public:
    State(const Job& job, const DeviceOptions& device)
        : options_{.engine = Engine::Interp, .threads = 1}, variant_(instrumented(job, device)),
          misses_(sites_.size()) {}

    std::string run(const Job& job, u64 most_iterations, InputFuzzer::Counters* counters) {
        tallies_.assign(sites_.size(), {});
        iterations_left_ = most_iterations;
        const std::vector<Argument> arguments = job.arguments();
        runtime::Bindings bindings(job.kernel, arguments);
        LaunchReport report;
        try {
            runtime::Execution(options_, workers_, bindings, job.cubes, report, {}).run(variant_, this, true);
        } catch (const Endless& endless) {
            return ir::diagnostic(
                job.kernel.ir(), endless.loop,
                fmt::format("the launch was still in this loop after {} iterations", most_iterations));
        }
        for (std::size_t site = 0; counters != nullptr && site < sites_.size(); ++site)
            publish(site, *counters);
        return {};
    }

    bool steer(std::span<u8> input, u64 seed) const {
        if (misses_.empty()) return false;
        io::Random random(seed);
        auto [held, wanted] = misses_[random.next() % misses_.size()];
        if (random.next() % 2 == 0) std::swap(held, wanted);
        const std::size_t width = (std::bit_width(held | wanted) + 7) / 8;
        if (held == wanted || width > input.size()) return false;
        // Where the input has that value, or else anywhere, in case the kernel combined it with another.
        std::vector<std::size_t> places;
        for (std::size_t at = 0; at + width <= input.size(); ++at)
            if (std::memcmp(&input[at], &held, width) == 0) places.push_back(at);
        const u64 drawn = random.next();
        const std::size_t at =
            places.empty() ? drawn % (input.size() - width + 1) : places[drawn % places.size()];
        for (std::size_t byte = 0; byte < width; ++byte)
            input[at + byte] ^= static_cast<u8>((held ^ wanted) >> 8 * byte);
        return true;
    }

private:
    passes::Lowered instrumented(const Job& job, const DeviceOptions& device) {
        const passes::Specialisation wanted{.dim = job.dim,
                                            .plane = device.plane,
                                            .bounds = device.bounds == Bounds::Clamp ? Bounds::Clamp
                                                                                     : Bounds::Checked,
                                            .matrix_rule = runtime::find_profile(device.profile).matrix_rule};
        const auto add_probes = [&](passes::Stage stage, ir::Kernel& kernel) {
            if (stage == passes::Stage::Scalars) sites_ = add_coverage_probes(kernel);
        };
        return passes::lower(job.kernel.ir(), wanted, {.instrument = add_probes});
    }

    interp::Observer& borrow() override { return *this; }
    void give_back(interp::Observer&) override {}

    void observe(const interp::ProbeEvent& event) override {
        const CoverageSite& site = sites_[event.probe];
        Tally& tally = tallies_[event.probe];
        if (site.sight == Sight::Iteration) {
            if (iterations_left_-- == 0) throw Endless{site.location};
            ++tally.hits[0];
        } else if (site.sight == Sight::Choice) {
            const std::array<u64, 3> before = tally.hits;
            event.active.for_each_unit([&](u32 unit) { ++tally.hits[event.operand(0, unit) & 1]; });
            if (tally.hits[0] > before[0] && tally.hits[1] > before[1]) ++tally.hits[2];
        } else {
            event.active.for_each_unit([&](u32 unit) {
                const u64 left = event.operand(0, unit), right = event.operand(1, unit);
                if (left == right) {
                    ++tally.hits[0];
                } else if (const unsigned distance = distance_of(site.sight, left, right);
                           tally.distance == 0 || distance < tally.distance) {
                    tally = {tally.hits, left, right, distance};
                }
            });
        }
    }

    void publish(std::size_t site, std::span<u8> counters) {
        const Tally& tally = tallies_[site];
        const std::span<u8> own = counters.subspan(site * counters_per_site % counters.size());
        // libFuzzer only tells 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and more apart, so small counts also get a
        // counter each. That rewards one more matching element.
        constexpr u64 exact_counts = 16;
        for (std::size_t kind = 0; kind < tally.hits.size(); ++kind) {
            own[kind] = static_cast<u8>(std::min<u64>(tally.hits[kind], 255));
            if (tally.hits[kind] > 0 && tally.hits[kind] <= exact_counts)
                own[3 + kind * exact_counts + tally.hits[kind]] = 1;
        }
        if (tally.distance == 0) return;
        own[counters_per_site - tally.distance] = 1;
        misses_[site] = {tally.left, tally.right};
    }

    const DeviceOptions options_;
    const runtime::Workers workers_{1, false};
    std::vector<CoverageSite> sites_;
    runtime::Variant variant_;
    /// For each site, the last operands that were not equal.
    std::vector<std::pair<u64, u64>> misses_;
    std::vector<Tally> tallies_;
    u64 iterations_left_ = 0;
};

CoverageRunner::CoverageRunner(const Job& job, const DeviceOptions& device)
    : state_(std::make_unique<State>(job, device)) {}

CoverageRunner::~CoverageRunner() = default;

std::string CoverageRunner::run(const Job& job, u64 most_iterations, InputFuzzer::Counters* counters) {
    return state_->run(job, most_iterations, counters);
}

bool CoverageRunner::steer(std::span<u8> input, u64 seed) const {
    return state_->steer(input, seed);
}

} // namespace cuberef::differ
