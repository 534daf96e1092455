#pragma once

#include <cuberef/queue.hpp>

#include <sys/types.h>

#include <condition_variable>
#include <mutex>

namespace cuberef::runtime {

/// Why a queued launch failed. The launches that then could not run share it.
class Failure {
public:
    explicit Failure(std::string cause) : cause_(std::move(cause)) {}

    const std::string& cause() const { return cause_; }
    /// Notes that the host is being told of it.
    void report();
    bool is_reported() const { return reported_at_ != never; }
    /// Whether the host knew of it when it queued the launch with that number.
    bool was_known_to(u64 number) const { return reported_at_ <= number; }

private:
    static constexpr u64 never = ~u64{0};
    std::string cause_;
    std::atomic<u64> reported_at_{never};
};

/// How a queued launch ended. Without an error it has a report.
struct Outcome {
    /// For the exception in flight.
    static Outcome of_exception();
    /// Throws the error, if there is one.
    void report_error() const;

    LaunchReport report{};
    std::exception_ptr error{};
    std::shared_ptr<Failure> failure{};
};

/// The progress of one queued launch. It has an *outcome* once it has run or is cancelled, and is *retired*
/// once its queue has passed it. Waiting for what a parent of `fork` left unfinished throws `LaunchError`.
class Ticket {
public:
    Ticket(const Kernel& kernel, const Queue& queue);

    /// Later launches, in any queue, have higher ones.
    u64 number() const { return number_; }
    bool shares_queue_with(const Ticket& other) const { return queue_ == other.queue_; }

    void cancel();
    std::stop_token cancellation() const { return cancellation_.get_token(); }
    /// False if it has been cancelled.
    bool start();
    void finish(Outcome outcome);
    void retire();

    bool await_outcome(std::chrono::duration<double> limit);
    const Outcome& await_outcome();
    const Outcome& await_retirement();
    bool is_retired() const { return stage_ == Stage::Retired; }

private:
    enum class Stage : u8 { Waiting, Running, Ended, Retired };

    bool await(Stage stage, std::optional<std::chrono::duration<double>> limit = {});

    const u64 number_;
    const std::string kernel_name_;
    const Queue* queue_;
    const pid_t process_;
    std::stop_source cancellation_;
    std::mutex mutex_;
    std::condition_variable advanced_;
    std::atomic<Stage> stage_{Stage::Waiting};
    Outcome outcome_;
};

} // namespace cuberef::runtime
