#include <cuberef/queue.hpp>

#include "runtime/queued_arguments.hpp"
#include "runtime/threads.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <list>
#include <map>

namespace cuberef {
namespace {

using namespace runtime;

struct Job {
    Kernel kernel;
    Dim3 cubes;
    Dim3 dim;
    QueuedArguments arguments;
    std::shared_ptr<Ticket> ticket;
};

/// The caller's own memory that failed launches may have written. Unlike a `Buffer` it has nowhere to keep a
/// failure, and may be freed and reused, so one only lasts until the host has been told.
class SpoiledMemory {
public:
    void add(const Argument& output, const std::shared_ptr<Failure>& failure) {
        if (const std::optional<Range> range = range_of(output)) ranges_[*range] = failure;
    }

    void forget_what_is_known_to(const Ticket& ticket) {
        std::erase_if(ranges_,
                      [&](const auto& entry) { return entry.second->was_known_to(ticket.number()); });
    }

    std::shared_ptr<Failure> failure_in(const Argument& argument) const {
        if (const std::optional<Range> range = range_of(argument))
            for (const auto& [spoiled, failure] : ranges_)
                if (spoiled.first < range->second && range->first < spoiled.second) return failure;
        return nullptr;
    }

private:
    using Range = std::pair<std::uintptr_t, std::uintptr_t>;

    static std::optional<Range> range_of(const Argument& argument) {
        if (!argument.is_buffer() || argument.size() == 0 ||
            (argument.history() && argument.history()->storage))
            return std::nullopt;
        const auto start = reinterpret_cast<std::uintptr_t>(argument.data());
        return Range(start, start + argument.size() * size_of(argument.element()));
    }

    std::map<Range, std::shared_ptr<Failure>> ranges_;
};

} // namespace

class Queue::State {
public:
    explicit State(Device device) : device_(std::move(device)) {}

    /// Its thread stayed in the parent of `fork`.
    bool is_orphaned() const { return process_ != 0 && process_ != getpid(); }

    std::shared_ptr<Ticket> add(const Queue& queue, const Kernel& kernel, Dim3 cubes, Dim3 dim,
                                std::span<const Argument> arguments) {
        std::list<Job> added;
        added.push_back({kernel, cubes, dim, {kernel, arguments}, nullptr});
        Job& job = added.back();
        const std::unique_lock held = lock();
        if (!thread_.joinable()) {
            thread_ = start_thread([this](const std::stop_token& closing) { serve(closing); });
            process_ = getpid();
        }
        job.ticket = std::make_shared<Ticket>(kernel, queue);
        job.arguments.take_place(kernel, job.ticket);
        jobs_.splice(jobs_.end(), added);
        has_job_.notify_one();
        return last_ = job.ticket;
    }

    void wait() {
        std::unique_lock held = lock();
        const std::shared_ptr<Ticket> last = last_;
        if (!last) return;
        held.unlock();
        last->await_retirement();
        held.lock();
        std::shared_ptr<Ticket> first;
        for (; !failed_.empty() && failed_.front()->number() <= last->number(); failed_.pop_front()) {
            Failure& failure = *failed_.front()->await_outcome().failure;
            if (!first && !failure.is_reported()) first = failed_.front();
            failure.report();
        }
        if (first) first->await_outcome().report_error();
    }

    void cancel() {
        const std::unique_lock held = lock();
        // From the back, so that none starts in the place of one that has just ended.
        for (const Job& job : jobs_ | std::views::reverse)
            job.ticket->cancel();
    }

private:
    std::unique_lock<std::mutex> lock() {
        if (is_orphaned())
            throw LaunchError(
                "error: this queue was in use before fork(); the child needs a queue of its own");
        return std::unique_lock(mutex_);
    }

    /// Only closes once no job is left.
    void serve(const std::stop_token& closing) {
        std::unique_lock held(mutex_);
        while (has_job_.wait(held, closing, [&] { return !jobs_.empty(); })) {
            const Job& job = jobs_.front();
            const std::shared_ptr<Ticket> ticket = job.ticket;
            held.unlock();
            const bool has_failed = process(job);
            held.lock();
            while (!failed_.empty() && failed_.front()->await_outcome().failure->is_reported())
                failed_.pop_front();
            if (has_failed) failed_.push_back(ticket);
            jobs_.pop_front();
            ticket->retire();
        }
    }

    /// Returns whether it failed.
    bool process(const Job& job) {
        Ticket& ticket = *job.ticket;
        try {
            // A cancelled launch waits too, since those after it rely on its place in the order.
            job.arguments.await_turn();
            if (ticket.start()) ticket.finish(run(job));
        } catch (const std::exception&) {
            ticket.finish(Outcome::of_exception());
        }
        const std::shared_ptr<Failure>& failure = ticket.await_outcome().failure;
        for (std::size_t i = 0; failure && i < job.arguments.list().size(); ++i)
            if (job.kernel.parameters()[i].is_mutable) spoiled_.add(job.arguments.list()[i], failure);
        return failure != nullptr;
    }

    Outcome run(const Job& job) {
        const std::span<const Argument> arguments = job.arguments.list();
        spoiled_.forget_what_is_known_to(*job.ticket);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            std::shared_ptr<Failure> failure = job.arguments.failure_in(i);
            if (!failure) failure = spoiled_.failure_in(arguments[i]);
            if (!failure) continue;
            const LaunchError error(fmt::format("error: kernel \"{}\" did not run, since argument `{}` is "
                                                "the output of a launch that failed:\n{}",
                                                job.kernel.name(), job.kernel.parameters()[i].name,
                                                failure->cause()));
            return {.error = std::make_exception_ptr(error), .failure = std::move(failure)};
        }
        return {device_.launch(job.kernel, job.cubes, job.dim, arguments, job.ticket->cancellation())};
    }

    const Device device_;
    std::atomic<pid_t> process_{0};
    /// Only the queue's thread uses it.
    SpoiledMemory spoiled_;
    std::mutex mutex_;
    std::condition_variable_any has_job_;
    /// The first one is running.
    std::list<Job> jobs_;
    std::shared_ptr<Ticket> last_;
    std::list<std::shared_ptr<Ticket>> failed_;
    /// Last, so that it is joined before the rest goes.
    std::jthread thread_;
};

Queue::Queue(Device device) : state_(std::make_unique<State>(std::move(device))) {}

Queue::~Queue() {
    if (state_->is_orphaned()) std::ignore = state_.release();
}

QueuedLaunch Queue::launch(const Kernel& kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments) {
    return QueuedLaunch(state_->add(*this, kernel, cubes, dim, arguments));
}

void Queue::wait() {
    state_->wait();
}

void Queue::cancel() {
    state_->cancel();
}

LaunchReport QueuedLaunch::wait() const {
    const Outcome& outcome = ticket_->await_outcome();
    outcome.report_error();
    return outcome.report;
}

bool QueuedLaunch::wait_for(std::chrono::duration<double> limit) const {
    return ticket_->await_outcome(limit);
}

void QueuedLaunch::cancel() const {
    ticket_->cancel();
}

} // namespace cuberef
