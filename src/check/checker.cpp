#include "check/checker.hpp"

#include "check/inspector.hpp"
#include "check/ledger.hpp"
#include "check/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

namespace cuberef::check {
namespace {

/// Makes as many observers as threads turn out to need at once.
template <class Observer>
class Pool final : public interp::Observers {
public:
    template <class... Parts>
    explicit Pool(Parts&... parts)
        : add_([&parts...](std::list<Observer>& all) { all.emplace_back(parts...); }) {}

    interp::Observer& borrow() override {
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) {
            add_(all_);
            return all_.back();
        }
        interp::Observer* observer = idle_.back();
        idle_.pop_back();
        return *observer;
    }

    void give_back(interp::Observer& observer) override {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(&observer);
    }

    std::list<Observer>& all() { return all_; }

private:
    std::function<void(std::list<Observer>&)> add_;
    std::mutex mutex_;
    std::list<Observer> all_;
    std::vector<interp::Observer*> idle_;
};

/// What a run changes and a second run would read.
class Snapshot {
public:
    void keep(std::span<std::byte> place) {
        const RawBuffer& copy = kept_.emplace_back(place, RawBuffer(Scalar::U8, place.size())).second;
        std::ranges::copy(place, copy.bytes().begin());
    }

    void restore() const {
        for (const auto& [place, copy] : kept_)
            std::ranges::copy(copy.bytes(), place.begin());
    }

private:
    std::vector<std::pair<std::span<std::byte>, RawBuffer>> kept_;
};

std::span<const std::byte> watched_bytes(const Subject& subject) {
    if (!subject.options.watch) return {};
    const auto& [name, index] = *subject.options.watch;
    const auto& memories = subject.kernel.memories;
    const auto buffer = std::ranges::find(memories, name, &ir::Memory::name);
    if (buffer == memories.end() || buffer->space != ir::Space::Global)
        throw InputError(
            fmt::format("error: kernel \"{}\" has no buffer `{}` to watch", subject.kernel.name, name));
    const auto [data, bytes] = subject.bindings[buffer - memories.begin()];
    const u64 size = size_of(buffer->element.scalar);
    if (index >= bytes / size)
        throw InputError(
            fmt::format("error: cannot watch `{}[{}]`: its length is {}", name, index, bytes / size));
    return {data + index * size, size};
}

Plan main_plan(const Subject& subject, const WrittenBytes& written) {
    const DeviceOptions& options = subject.options;
    if (options.trace &&
        (options.trace->cube >= subject.cubes.volume() || options.trace->unit >= subject.units()))
        throw InputError(
            fmt::format("error: cannot trace unit {} of cube {}: the launch has {} cubes of {} units",
                        options.trace->unit, options.trace->cube, subject.cubes.volume(), subject.units()));
    return {.traces = options.trace.has_value(),
            .watches = options.watch.has_value(),
            .reorders = options.schedule != 0,
            .unwritten = written.incomplete()};
}

class Checker {
public:
    Checker(const Subject& subject, Runner& runner)
        : subject_(subject), runner_(runner), watched_(watched_bytes(subject)), written_(subject),
          plan_(main_plan(subject, written_)), sites_(runner.prepare(plan_)), map_(subject, sites_) {
        // Without a possible race there is no second run.
        if (map_.pages() == 0) return;
        for (u32 i = 0; i < sites_.parameters; ++i) {
            if (sites_.updated[i]) contents_.keep({subject.bindings[i].data, subject.bindings[i].bytes});
            if (sites_.updated[i] && plan_.unwritten[i]) marks_.keep(written_.marks(i));
        }
    }

    void check(LaunchReport& report) {
        inspect(false);
        // When cubes race, what they do depends on the threads, so only a run in order counts.
        if (cubes_conflict_ && subject_.options.threads > 1 && !failure_) {
            contents_.restore();
            marks_.restore();
            inspect(true);
        }
        Reporter reporter(subject_);
        reporter.add(sites_, seen_.tallies);
        if (!suspects_.empty()) add_races(reporter);
        if (failure_) throw LaunchError(*failure_ + findings_so_far(reporter));
        written_.note_complete();
        reporter.finish(report);
        if (plan_.traces) report.trace = reporter.trace(sites_, seen_.trace, seen_.is_trace_cut);
        if (seen_.last_write)
            report.last_writer = {seen_.last_write->first,
                                  reporter.place(sites_.probes[seen_.last_write->second].location, "")};
    }

private:
    void run(interp::Observers& observers, bool on_one_thread) {
        try {
            runner_.run(observers, on_one_thread);
        } catch (const LaunchError& error) {
            if (!failure_) failure_ = error.what();
        }
    }

    void inspect(bool on_one_thread) {
        Screen screen(subject_, map_);
        Pool<Inspector> pool(subject_, sites_, screen, written_, watched_);
        run(pool, on_one_thread);
        seen_ = {};
        for (Inspector& inspector : pool.all())
            seen_.add(std::move(inspector.observations()));
        suspects_ = screen.suspect_pages();
        cubes_conflict_ = screen.suspects_cubes();
    }

    /// They often explain a timeout or a deadlock.
    static std::string findings_so_far(Reporter& reporter) {
        LaunchReport report;
        reporter.finish(report);
        std::string text = report.findings.empty() ? "" : "\nUntil then the checker had found:";
        for (const Finding& finding : report.findings)
            text += "\n" + finding.diagnostic;
        return text;
    }

    /// As many of the buffers' pages as the ledger may hold in one run.
    std::size_t pages_at_once() const {
        constexpr u64 least_budget = u64{16} << 20;
        u64 bytes = 0;
        for (u32 i = 0; i < sites_.parameters; ++i)
            bytes += subject_.bytes_of(i);
        return std::max(least_budget, 3 * bytes) / Ledger::page_bytes;
    }

    void add_races(Reporter& reporter) {
        const Sites& sites = runner_.prepare({.for_ledger = true, .reorders = plan_.reorders});
        const CellMap map(subject_, sites);
        // Shared arrays come last, and all go into the first run.
        std::span<const u64> rest = suspects_;
        std::size_t shared = rest.end() - std::ranges::lower_bound(rest, map.buffer_pages());
        while (!rest.empty()) {
            const std::span<const u64> pages =
                rest.last(std::min(rest.size(), std::exchange(shared, 0) + pages_at_once()));
            rest = rest.first(rest.size() - pages.size());
            contents_.restore();
            Pool<Ledger> pool(subject_, sites, map, pages, cubes_conflict_);
            run(pool, cubes_conflict_);
            for (const Ledger& ledger : pool.all())
                reporter.add(sites, ledger.tallies());
        }
    }

    const Subject& subject_;
    Runner& runner_;
    const std::span<const std::byte> watched_;
    const WrittenBytes written_;
    const Plan plan_;
    const Sites& sites_;
    const CellMap map_;
    Snapshot contents_;
    Snapshot marks_;
    Observations seen_;
    std::vector<u64> suspects_;
    bool cubes_conflict_ = false;
    /// The message of the first run that failed.
    std::optional<std::string> failure_;
};

} // namespace

void prepare(const Subject& subject, Runner& runner) {
    runner.prepare(main_plan(subject, WrittenBytes(subject)));
}

void check(const Subject& subject, Runner& runner, LaunchReport& report) {
    Checker(subject, runner).check(report);
}

} // namespace cuberef::check
