#include "diff/allowances.hpp"

#include "diff/job.hpp"
#include "diff/numbers.hpp"
#include "diff/take_freedom.hpp"
#include "ir/float_environment.hpp"
#include "ir/float_format.hpp"

#include <cmath>
#include <utility>

namespace cuberef::differ {
namespace {

constexpr u32 most_trials = 32;

/// The trials reach the bounds of the other freedoms, but are only a sample of the orders.
double margin_of(Freedom freedom) {
    return freedom == Freedom::AtomicOrder ? 2 : 1;
}

/// One number of a wrong element that nothing has explained yet.
struct Doubt {
    u64 number;
    /// How far the tolerance and the earlier freedoms let it move.
    double earned;
    /// How far it has moved under the present one.
    double spread = 0;
};

/// The doubts about one buffer, in order.
class Doubts {
public:
    Doubts(const Output& output, const Tolerance& tolerance)
        : output_(output), expected_(output.buffer->expected), actual_(output.buffer->actual) {
        const std::vector<Mark>& marks = output.buffer->marks;
        for (u64 number = 0; number < marks.size() * expected_.per_element(); ++number)
            if (marks[element_of(number)] == Mark::Wrong && expected_.bits(number) != actual_.bits(number))
                open_.push_back(
                    {number, static_cast<double>(tolerance.absolute +
                                                 tolerance.relative * std::abs(expected_.value(number)))});
    }

    bool empty() const { return open_.empty(); }

    /// A NaN that was only moved has other bits than the canonical one, and must keep them.
    void allow_computed_nans() {
        if (!is_float(expected_.type())) return;
        const u64 canonical = ir::float_format(expected_.type()).canonical_nan();
        settle(Freedom::NanBits, [&](const Doubt& doubt) {
            return expected_.bits(doubt.number) == canonical && std::isnan(actual_.value(doubt.number));
        });
    }

    void weigh(Freedom freedom, const Job& trial) {
        const Numbers tried(trial.inputs[output_.parameter]);
        settle(freedom, [&](Doubt& doubt) {
            const u64 number = doubt.number;
            if (tried.bits(number) == actual_.bits(number)) return true;
            const long double expected = expected_.value(number), actual = actual_.value(number);
            const long double moved = std::abs(tried.value(number) - expected);
            if (std::isnan(moved)) return std::isnan(actual) && !std::isnan(expected);
            if (std::isfinite(moved)) doubt.spread = std::max(doubt.spread, static_cast<double>(moved));
            return doubt.spread > 0 && static_cast<double>(std::abs(actual - expected)) <=
                                           doubt.earned + margin_of(freedom) * doubt.spread;
        });
    }

    void finish(Freedom freedom) {
        for (Doubt& doubt : open_)
            doubt.earned += margin_of(freedom) * std::exchange(doubt.spread, 0);
    }

private:
    u64 element_of(u64 number) const { return number / expected_.per_element(); }

    /// An element is allowed when the last doubt about it goes.
    void settle(Freedom freedom, const std::function<bool(Doubt&)>& is_explained) {
        std::size_t kept = 0;
        for (std::size_t i = 0; i < open_.size(); ++i) {
            const u64 element = element_of(open_[i].number);
            if (!is_explained(open_[i])) {
                open_[kept++] = open_[i];
            } else if ((kept == 0 || element_of(open_[kept - 1].number) != element) &&
                       (i + 1 == open_.size() || element_of(open_[i + 1].number) != element)) {
                output_.buffer->marks[element] = Mark::Allowed;
                ++output_.buffer->allowed[static_cast<std::size_t>(freedom)];
            }
        }
        open_.resize(kept);
    }

    Output output_;
    Numbers expected_, actual_;
    std::vector<Doubt> open_;
};

/// Empty if it cannot run, as when a loop that waits for an exact value no longer ends.
std::optional<Job> run_trial(const Job& job, Freedom freedom, u32 number, DeviceOptions options) {
    options.check = freedom == Freedom::AtomicOrder;
    options.schedule = options.check ? number + 1 : 0;
    // The trial's own arrays and ops are not the emulated device's concern.
    if (freedom == Freedom::MatrixAccumulation) options.profile = DeviceOptions{}.profile;
    TrialLaunch launch{job.dim, options.plane};
    for (std::size_t i = 0; i < job.inputs.size(); ++i)
        launch.contents[job.kernel.parameters()[i].name] = contents_of(job.inputs[i]);
    try {
        Job trial = job.copy();
        trial.kernel = Kernel(take_freedom(job.kernel.ir(), freedom, number, launch));
        trial.launch_on(Device(std::move(options)));
        return trial;
    } catch (const LaunchError&) {
        return std::nullopt;
    }
}

} // namespace

void grant_allowances(const Job& job, std::span<const Output> outputs, std::span<const Freedom> freedoms,
                      const Tolerance& tolerance, const DeviceOptions& reference) {
    if (freedoms.empty()) return;
    const ir::DefaultFloatEnvironment environment;
    std::vector<Doubts> buffers;
    for (const Output& output : outputs)
        if (job.kernel.parameters()[output.parameter].is_mutable) buffers.emplace_back(output, tolerance);
    if (std::ranges::contains(freedoms, Freedom::NanBits))
        std::ranges::for_each(buffers, &Doubts::allow_computed_nans);

    for (const Freedom freedom : freedoms) {
        if (!is_affected(job.kernel.ir(), freedom, reference)) continue;
        for (u32 number = 0; number < most_trials && !std::ranges::all_of(buffers, &Doubts::empty);
             ++number) {
            const std::optional<Job> trial = run_trial(job, freedom, number, reference);
            if (!trial) break;
            for (Doubts& doubts : buffers)
                doubts.weigh(freedom, *trial);
        }
        for (Doubts& doubts : buffers)
            doubts.finish(freedom);
    }
}

} // namespace cuberef::differ
