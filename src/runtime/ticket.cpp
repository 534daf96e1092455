#include "runtime/ticket.hpp"

#include "runtime/watchdog.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace cuberef::runtime {
namespace {

std::atomic<u64> next_number{0};

} // namespace

void Failure::report() {
    u64 unset = never;
    reported_at_.compare_exchange_strong(unset, next_number);
}

Outcome Outcome::of_exception() {
    try {
        throw;
    } catch (const std::exception& error) {
        return {.error = std::current_exception(), .failure = std::make_shared<Failure>(error.what())};
    }
}

void Outcome::report_error() const {
    if (!error) return;
    failure->report();
    std::rethrow_exception(error);
}

Ticket::Ticket(const Kernel& kernel, const Queue& queue)
    : number_(next_number++), kernel_name_(kernel.name()), queue_(&queue), process_(getpid()) {}

void Ticket::cancel() {
    if (process_ != getpid()) return;
    const std::scoped_lock lock(mutex_);
    cancellation_.request_stop();
    if (stage_ != Stage::Waiting) return;
    const LaunchError error(
        fmt::format("error: kernel \"{}\": the launch was cancelled before it started", kernel_name_));
    outcome_ = {.error = std::make_exception_ptr(error), .failure = std::make_shared<Failure>(error.what())};
    stage_ = Stage::Ended;
    advanced_.notify_all();
}

bool Ticket::start() {
    const std::scoped_lock lock(mutex_);
    if (stage_ != Stage::Waiting) return false;
    stage_ = Stage::Running;
    return true;
}

void Ticket::finish(Outcome outcome) {
    const std::scoped_lock lock(mutex_);
    if (stage_ >= Stage::Ended) return;
    outcome_ = std::move(outcome);
    stage_ = Stage::Ended;
    advanced_.notify_all();
}

void Ticket::retire() {
    const std::scoped_lock lock(mutex_);
    stage_ = Stage::Retired;
    advanced_.notify_all();
}

bool Ticket::await_outcome(std::chrono::duration<double> limit) {
    return await(Stage::Ended, limit);
}

const Outcome& Ticket::await_outcome() {
    await(Stage::Ended);
    return outcome_;
}

const Outcome& Ticket::await_retirement() {
    await(Stage::Retired);
    return outcome_;
}

bool Ticket::await(Stage stage, std::optional<std::chrono::duration<double>> limit) {
    const auto is_there = [&] { return stage_ >= stage; };
    if (is_there()) return true;
    if (process_ != getpid())
        throw LaunchError(fmt::format(
            "error: kernel \"{}\": the launch was queued before fork(), so it only ends in the parent",
            kernel_name_));
    std::unique_lock lock(mutex_);
    if (limit) return limit->count() > 0 && advanced_.wait_for(lock, within_clock(*limit), is_there);
    advanced_.wait(lock, is_there);
    return true;
}

} // namespace cuberef::runtime
