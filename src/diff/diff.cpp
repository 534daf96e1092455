#include <cuberef/diff.hpp>

#include "diff/allowances.hpp"
#include "diff/compare.hpp"
#include "diff/job.hpp"

namespace cuberef {
namespace {

using namespace differ;
using Clock = std::chrono::steady_clock;

DeviceOptions emulating(const BackendTraits& traits, DeviceOptions options) {
    options.profile = traits.profile;
    options.plane = traits.plane;
    // The reference must survive a stray access, which the checker then blames on the kernel.
    options.bounds = traits.bounds == Bounds::Clamp ? Bounds::Clamp : Bounds::Checked;
    options.vendor_math = false;
    // The less that it shares with an engine under test, the more a match says.
    options.specialise = false;
    return options;
}

u64 columns_of(const Job& job, const RawBuffer& buffer, Type element) {
    if (!buffer.metadata().empty()) {
        const std::vector<u64> strides = strides_of(buffer);
        const std::size_t rank = strides.size();
        // The pitch, so that rows in memory are rows of the map, whichever of the last two axes is the
        // faster.
        return rank < 2 ? 0 : std::max(strides[rank - 1], strides[rank - 2]);
    }
    const u64 width = u64{job.cubes.x} * job.dim.x * element.lanes;
    const bool is_flat = u64{job.cubes.y} * job.dim.y == 1;
    return !is_flat && width > 0 && buffer.size() % width == 0 ? width : 0;
}

class Diff {
public:
    Diff(const Job& job, Backend& backend, const DiffOptions& options)
        : job_(job), backend_(backend), options_(options), traits_(backend.traits()),
          reference_(emulating(traits_, options.reference)), report_{job.kernel.name(), backend.name()} {}

    DiffReport run() {
        check_tolerance(options_.tolerance);
        const Job expected = job_.copy(), actual = job_.copy();
        expected.launch_on(reference_);
        if (launch_backend(actual)) compare_buffers(expected, actual);
        if (report_.verdict == Verdict::BackendFault) judge();
        return std::move(report_);
    }

private:
    bool launch_backend(const Job& job) {
        const auto note = [&](Verdict verdict, std::optional<Failure> failure, const char* message) {
            report_.verdict = verdict;
            report_.failure = failure;
            report_.message = message;
            return false;
        };
        try {
            if (const std::string lack = backend_.lacks(job); !lack.empty()) throw Unsupported(lack);
            backend_.launch(job);
            return true;
        } catch (const Unsupported& lack) {
            return note(Verdict::Unsupported, std::nullopt, lack.what());
        } catch (const InputError&) {
            throw;
        } catch (const BackendError& error) {
            return note(Verdict::BackendFault, error.failure(), error.what());
        } catch (const std::exception& error) {
            return note(Verdict::BackendFault, Failure::Error, error.what());
        }
    }

    void compare_buffers(const Job& expected, const Job& actual) {
        const std::span<const Parameter> parameters = job_.kernel.parameters();
        report_.buffers.reserve(parameters.size());
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (!parameters[i].is_buffer || is_read_only_view(i)) continue;
            BufferDiff buffer{parameters[i].name, expected.inputs[i], actual.inputs[i]};
            const Tolerance tolerance = parameters[i].is_mutable ? options_.tolerance : Tolerance{};
            buffer.comparison = compare(buffer.expected, buffer.actual, tolerance);
            buffer.columns = columns_of(job_, buffer.expected, parameters[i].type);
            if (buffer.comparison.histogram.identical < buffer.comparison.count)
                compare(buffer.expected, buffer.actual, tolerance, &buffer.marks);
            else if (!parameters[i].is_mutable)
                continue;
            if (buffer.comparison.mismatches > 0) report_.verdict = Verdict::BackendFault;
            outputs_.push_back({i, &report_.buffers.emplace_back(std::move(buffer))});
        }
    }

    /// It shows the memory of a `mut` parameter, which is compared in its place.
    bool is_read_only_view(std::size_t parameter) const {
        const std::span<const Parameter> parameters = job_.kernel.parameters();
        if (parameters[parameter].is_mutable) return false;
        for (std::size_t i = 0; i < parameters.size(); ++i)
            if (parameters[i].is_mutable &&
                contents_of(job_.inputs[i]).data() == contents_of(job_.inputs[parameter]).data())
                return true;
        return false;
    }

    /// Gives whether there is an element with that mark.
    bool point_at_first(Mark mark) {
        for (const BufferDiff& buffer : report_.buffers)
            if (const auto found = std::ranges::find(buffer.marks, mark); found != buffer.marks.end()) {
                report_.first = {buffer.name,
                                 mismatch_at(buffer.expected, buffer.actual, found - buffer.marks.begin())};
                return true;
            }
        return false;
    }

    void run_checker() {
        DeviceOptions options = reference_.options();
        options.engine = Engine::Interp;
        options.check = true;
        // The kernel is known to end, and the checker is slower than the run that the timeout was meant for.
        options.timeout = {};
        if (report_.first) options.watch = {report_.first->buffer, report_.first->mismatch.index};
        LaunchReport checked = job_.copy().launch_on(Device(std::move(options)));
        if (report_.first) report_.first->writer = std::move(checked.last_writer);
        report_.findings = std::move(checked.findings);
        std::erase_if(report_.findings, [&](const Finding& finding) {
            return std::ranges::contains(options_.defined, finding.kind);
        });
    }

    void judge() {
        point_at_first(Mark::Wrong);
        const Clock::time_point start = Clock::now();
        run_checker();
        if (!report_.findings.empty()) report_.verdict = Verdict::KernelFault;
        if (!report_.findings.empty() || report_.failure || options_.strict) return;

        DeviceOptions trials = reference_.options();
        trials.engine = Engine::Interp;
        trials.timeout = std::chrono::seconds(10) + 100 * (Clock::now() - start);
        grant_allowances(job_, outputs_, traits_.freedoms, options_.tolerance, trials);
        const DiffReport::Element before = report_.first.value();
        if (!point_at_first(Mark::Wrong))
            report_.verdict = Verdict::Allowed;
        else if (const DiffReport::Element& now = report_.first.value();
                 now.buffer == before.buffer && now.mismatch.index == before.mismatch.index)
            report_.first = before;
        else
            run_checker();
    }

    const Job& job_;
    Backend& backend_;
    const DiffOptions& options_;
    const BackendTraits traits_;
    const Device reference_;
    DiffReport report_;
    std::vector<Output> outputs_;
};

} // namespace

DiffReport diff(const Job& job, Backend& backend, const DiffOptions& options) {
    return Diff(job, backend, options).run();
}

} // namespace cuberef
