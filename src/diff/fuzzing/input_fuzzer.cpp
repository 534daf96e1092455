#include <cuberef/fuzzing.hpp>

#include "diff/fuzzing/coverage.hpp"
#include "diff/fuzzing/field.hpp"
#include "io/files.hpp"
#include "io/random.hpp"
#include "text/launch.hpp"

#include <fmt/core.h>

namespace cuberef {
namespace {

using Predicate = std::function<bool(const FuzzArguments&)>;

constexpr u64 default_iterations = 1'000'000;
/// What libFuzzer takes for "leave this input out of the corpus".
constexpr int rejected = -1;

/// From libFuzzer's flag of that name.
std::string artifact_prefix;

std::size_t parameter_named(const Kernel& kernel, std::string_view name) {
    const std::span<const Parameter> parameters = kernel.parameters();
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found == parameters.end()) throw InputError("error: " + text::no_such_parameter(kernel.ir(), name));
    return found - parameters.begin();
}

/// The timeout would cost a thread for each launch, and the limit on iterations does its work.
DeviceOptions checking(DeviceOptions options) {
    options.check = true;
    options.threads = 1;
    options.timeout = {};
    return options;
}

Job runnable(Job job, const Device& device) {
    device.prepare(job.kernel, job.cubes, job.dim, job.arguments());
    // It refuses a job that no reproducer could hold.
    job.text();
    return job;
}

/// A mistake in the harness is no finding, so it must not abort as one does.
template <class Action>
auto or_exit(const Action& action) {
    constexpr int bad_input = 2;
    try {
        return action();
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        std::_Exit(bad_input);
    }
}

} // namespace

const RawBuffer& FuzzArguments::raw(std::string_view name) const {
    return job_.inputs[parameter_named(job_.kernel, name)];
}

struct InputFuzzer::State {
    State(Job launch, DeviceOptions options)
        : job(std::move(launch)), device(checking(std::move(options))),
          coverage(runnable(job, device), device.options()) {
        for (std::size_t i = 0; i < job.inputs.size(); ++i)
            fields.emplace_back(job.kernel.parameters()[i], job.inputs[i]);
    }

    differ::Field& edit(std::string_view name) {
        first_input.clear();
        return fields[parameter_named(job.kernel, name)];
    }

    const std::vector<u8>& encoded() {
        if (first_input.empty())
            for (const differ::Field& field : fields)
                field.encode(first_input);
        return first_input;
    }

    Job decode(std::span<const u8> input) {
        std::vector<u8> whole = encoded();
        std::ranges::copy(input.first(std::min(input.size(), whole.size())), whole.begin());
        Job decoded{job.kernel, job.cubes, job.dim};
        std::span<const u8> rest = whole;
        for (const differ::Field& field : fields)
            decoded.inputs.push_back(field.decode(rest));
        if (changes.empty()) return decoded;
        // It shares what does not vary with every other execution.
        decoded = decoded.copy();
        for (const auto& change : changes)
            change(FuzzArguments(decoded));
        return decoded;
    }

    static bool all_hold(const std::vector<Predicate>& predicates, const Job& subject) {
        return std::ranges::all_of(predicates,
                                   [&](const Predicate& holds) { return holds(FuzzArguments(subject)); });
    }

    /// The probes run first and by themselves: the checker then sees the kernel as written, and one that
    /// ends.
    std::string find_failure(const Job& inputs, Counters* counters) {
        if (std::string endless = coverage.run(inputs.copy(), most_iterations, counters); !endless.empty())
            return endless;
        const Job launched = inputs.copy();
        std::string failure;
        for (const Finding& finding : launched.launch_on(device).findings)
            failure += (failure.empty() ? "" : "\n") + finding.diagnostic;
        if (failure.empty() && !all_hold(expectations, launched))
            return "error: the results are not as expected";
        return failure;
    }

    std::string reproducer(const Job& inputs) const {
        const DeviceOptions& options = device.options();
        return fmt::format("// Replay with: cuberef check FILE --profile {} --plane {}{}\n{}",
                           options.profile, options.plane,
                           options.bounds == Bounds::Clamp ? " --bounds clamp" : "", inputs.text());
    }

    const Job job;
    const Device device;
    differ::CoverageRunner coverage;
    std::vector<differ::Field> fields;
    /// Made when first needed.
    std::vector<u8> first_input;
    std::vector<std::function<void(const FuzzArguments&)>> changes;
    std::vector<Predicate> assumptions, expectations;
    u64 most_iterations = default_iterations;
};

InputFuzzer::InputFuzzer(Job job, DeviceOptions options)
    : state_(std::make_shared<State>(std::move(job), std::move(options))) {}

InputFuzzer& InputFuzzer::keep(std::string_view name) {
    state_->edit(name).varies = false;
    return *this;
}

InputFuzzer& InputFuzzer::vary(std::string_view name) {
    state_->edit(name).varies = true;
    return *this;
}

InputFuzzer& InputFuzzer::range(std::string_view name, long double low, long double high) {
    state_->edit(name).set_range(low, high);
    return *this;
}

InputFuzzer& InputFuzzer::shorten(std::string_view name, u32 least) {
    state_->edit(name).set_least_length(least);
    return *this;
}

InputFuzzer& InputFuzzer::prepare(std::function<void(const FuzzArguments&)> change) {
    state_->changes.push_back(std::move(change));
    return *this;
}

InputFuzzer& InputFuzzer::assume(Predicate holds) {
    state_->assumptions.push_back(std::move(holds));
    return *this;
}

InputFuzzer& InputFuzzer::expect(Predicate holds) {
    state_->expectations.push_back(std::move(holds));
    return *this;
}

InputFuzzer& InputFuzzer::limit_iterations(u64 most) {
    state_->most_iterations = most;
    return *this;
}

InputFuzzer::Outcome InputFuzzer::run(std::span<const u8> input, Counters* counters) const {
    const Job job = state_->decode(input);
    if (!State::all_hold(state_->assumptions, job)) return {.skipped = true};
    std::string failure = state_->find_failure(job, counters);
    if (failure.empty()) return {};
    return {false, std::move(failure), state_->reproducer(job)};
}

std::vector<u8> InputFuzzer::first_input() const {
    return state_->encoded();
}

int InputFuzzer::initialize(const InputFuzzer& (*get)(), int* count, char*** words) {
    static std::string longest = or_exit([&] {
        const std::size_t bytes = get().first_input().size();
        if (bytes == 0) throw InputError("error: no parameter varies; name a `mut` buffer in `vary`");
        return fmt::format("-max_len={}", bytes);
    });
    // Ahead of the user's flags, which override it.
    static std::vector<char*> flags{**words, longest.data()};
    flags.insert(flags.end(), *words + 1, *words + *count + 1);
    ++*count;
    *words = flags.data();
    constexpr std::string_view prefix_flag = "-artifact_prefix=";
    for (const std::string_view flag : std::span(flags).first(*count))
        if (flag.starts_with(prefix_flag)) artifact_prefix = flag.substr(prefix_flag.size());
    return 0;
}

int InputFuzzer::test(const u8* data, std::size_t size, Counters& counters) const {
    const Outcome outcome = or_exit([&] { return run({data, size}, &counters); });
    if (outcome.failure.empty()) return outcome.skipped ? rejected : 0;
    const std::filesystem::path file =
        fmt::format("{}failure-{:016x}.cube", artifact_prefix, io::Random(outcome.reproducer).next());
    fmt::print(stderr, "{}\n", outcome.failure);
    or_exit([&] {
        io::StagedFiles files(std::filesystem::absolute(file).parent_path());
        files.write(file.filename(), outcome.reproducer, {});
        files.commit();
    });
    fmt::print(stderr, "The kernel and these inputs are in {}\n", file.string());
    std::abort();
}

std::size_t InputFuzzer::mutate(u8* data, std::size_t size, std::size_t room, unsigned seed,
                                std::size_t (*usual)(u8*, std::size_t, std::size_t)) const {
    const std::vector<u8>& first = state_->encoded();
    const std::size_t whole = std::min(first.size(), room);
    const auto fill_from = [&](std::size_t end) {
        if (end < whole) std::copy(first.begin() + end, first.begin() + whole, data + end);
    };
    fill_from(size);
    if (seed % 4 != 0 || !state_->coverage.steer({data, whole}, seed)) fill_from(usual(data, whole, whole));
    return whole;
}

} // namespace cuberef
