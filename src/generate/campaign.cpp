#include "generate/campaign.hpp"

#include <algorithm>
#include <thread>

namespace cuberef::generate {
namespace {

/// How far the other threads may run ahead of one that is shrinking.
constexpr u64 most_waiting = 16384;
/// A backend's reasons may all differ, and memory must not grow with the cases.
constexpr std::size_t most_lacks = 20;

void add(Tally& tally, Outcome outcome) {
    ++tally.done;
    if (outcome.verdict == Verdict::Unsupported) {
        std::string reason = outcome.lack.substr(0, outcome.lack.find('\n'));
        if (!tally.lacks.contains(reason) && tally.lacks.size() >= most_lacks) reason = "other reasons";
        ++tally.lacks[reason];
        return;
    }
    ++tally.compared;
    tally.coverage.add(outcome.coverage);
    tally.allowed += outcome.verdict == Verdict::Allowed ? 1 : 0;
    if (!outcome.reproducer) return;
    ++tally.mismatches;
    const auto like = std::ranges::find(tally.groups, outcome.reproducer->signature,
                                        [](const Group& group) { return group.reproducer.signature; });
    if (like != tally.groups.end())
        ++like->count;
    else
        tally.groups.push_back({std::move(*outcome.reproducer)});
}

/// Threads take cases in order and finish them in any; the tally takes them in order again.
class Campaign {
public:
    Campaign(Tally& tally, Backends& backends, const CampaignOptions& options)
        : tally_(tally), backends_(backends), options_(options), end_(options.shard.size(options.cases)),
          next_(tally.done), tallied_(tally.done) {}

    ~Campaign() {
        {
            const std::scoped_lock lock(mutex_);
            stop_ = true;
        }
        changed_.notify_all();
    }

    bool run(const std::function<bool()>& watch) {
        for (unsigned i = 0; i < backends_.threads() && !is_complete(); ++i)
            threads_.emplace_back([this] { work(); });
        do {
            const std::vector<Outcome> finished = take_finished();
            // An interrupt reaches a backend's processes too, and must not count as their crash.
            if (!watch()) return is_complete();
            for (const Outcome& outcome : finished)
                if (!is_complete()) add(tally_, outcome);
        } while (!is_complete());
        watch();
        return true;
    }

private:
    bool is_complete() const {
        return tally_.done >= end_ || tally_.mismatches >= options_.most_mismatches.value_or(~u64{0});
    }

    std::vector<Outcome> take_finished() {
        std::unique_lock lock(mutex_);
        finished_all_.wait_for(lock, std::chrono::milliseconds(100),
                               [&] { return error_ || tallied_ + waiting_.size() >= end_; });
        if (error_) std::rethrow_exception(error_);
        std::vector<Outcome> finished;
        for (; !waiting_.empty() && waiting_.begin()->first == tallied_; ++tallied_)
            finished.push_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
        changed_.notify_all();
        return finished;
    }

    void work() {
        std::unique_lock lock(mutex_);
        while (true) {
            changed_.wait(lock, [&] { return stop_ || next_ - tallied_ < most_waiting; });
            if (stop_ || next_ >= end_) return;
            const u64 position = next_++;
            lock.unlock();
            try {
                Outcome outcome =
                    run_case(options_.shard.number_at(position), backends_, options_.each, stop_);
                lock.lock();
                waiting_.emplace(position, std::move(outcome));
            } catch (...) {
                if (!lock) lock.lock();
                if (!error_) error_ = std::current_exception();
                stop_ = true;
            }
            if (error_ || tallied_ + waiting_.size() >= end_) finished_all_.notify_one();
        }
    }

    Tally& tally_;
    Backends& backends_;
    const CampaignOptions& options_;
    const u64 end_;

    std::mutex mutex_;
    std::condition_variable changed_, finished_all_;
    u64 next_, tallied_;
    std::map<u64, Outcome> waiting_;
    std::exception_ptr error_;
    std::atomic<bool> stop_{false};
    /// Last, so that they end before what they use.
    std::vector<std::jthread> threads_;
};

} // namespace

bool run_campaign(Tally& tally, Backends& backends, const CampaignOptions& options,
                  const std::function<bool()>& watch) {
    return Campaign(tally, backends, options).run(watch);
}

} // namespace cuberef::generate
