#include "runtime/queued_arguments.hpp"

#include "runtime/bindings.hpp"

namespace cuberef {
namespace runtime {
namespace {

/// Guards every buffer's `queued`. A launch takes its place with all its buffers at once, so no two can wait
/// for each other.
std::mutex uses_mutex;

QueuedUses uses_of(const BufferHistory& history, bool with_readers) {
    if (!history.queued) return {};
    return with_readers ? *history.queued : QueuedUses{history.queued->writer, {}};
}

void await(const QueuedUses& uses) {
    if (uses.writer) uses.writer->await_retirement();
    for (const std::shared_ptr<Ticket>& reader : uses.readers)
        reader->await_retirement();
}

/// Waits for the buffer's uses and forgets them, all but a failure that it `keeps`, which it then gives.
std::shared_ptr<Failure> await_and_forget(BufferHistory& history, bool with_readers, bool keeps_failure) {
    std::unique_lock lock(uses_mutex);
    if (!history.queued) return nullptr;
    const QueuedUses awaited = uses_of(history, with_readers);
    lock.unlock();
    await(awaited);
    if (awaited.writer && keeps_failure)
        if (const std::shared_ptr<Failure>& failure = awaited.writer->await_retirement().failure)
            return failure;
    lock.lock();
    QueuedUses& uses = *history.queued;
    if (uses.writer == awaited.writer) uses.writer = nullptr;
    std::erase_if(uses.readers, [](const auto& reader) { return reader->is_retired(); });
    history.unsettled = uses.writer || !uses.readers.empty();
    return nullptr;
}

} // namespace

void BufferHistory::await_queues(bool to_write) {
    const std::shared_ptr<Failure> failure = await_and_forget(*this, to_write, true);
    if (!failure) return;
    failure->report();
    throw LaunchError("error: this buffer is the output of a launch that failed:\n" + failure->cause());
}

QueuedArguments::QueuedArguments(const Kernel& kernel, std::span<const Argument> arguments)
    : list_(arguments.begin(), arguments.end()) {
    kept_.reserve(list_.size());
    for (Argument& argument : list_) {
        kept_.push_back({argument.history_ != nullptr ? argument.history_->shared_from_this() : nullptr,
                         {argument.metadata_.begin(), argument.metadata_.end()}});
        argument.metadata_ = kept_.back().metadata;
        argument.is_queued_ = true;
    }
    const Bindings fitting(kernel, list_);
}

void QueuedArguments::take_place(const Kernel& kernel, const std::shared_ptr<Ticket>& ticket) {
    const auto is_buffer = [&](std::size_t i) { return kept_[i].history && kept_[i].history->storage; };
    const std::scoped_lock lock(uses_mutex);
    // One buffer may be several arguments, and the launch must not find itself among the earlier ones.
    for (std::size_t i = 0; i < kept_.size(); ++i) {
        if (!is_buffer(i)) continue;
        BufferHistory& history = *kept_[i].history;
        if (!history.queued) history.queued = std::make_shared<QueuedUses>();
        history.queued->readers.reserve(history.queued->readers.size() + 1);
        kept_[i].earlier = uses_of(history, kernel.parameters()[i].is_mutable);
    }
    for (std::size_t i = 0; i < kept_.size(); ++i) {
        if (!is_buffer(i)) continue;
        kept_[i].history->unsettled = true;
        QueuedUses& uses = *kept_[i].history->queued;
        const bool writes = kernel.parameters()[i].is_mutable;
        std::erase_if(uses.readers, [&](const auto& reader) {
            return writes || reader->is_retired() || reader->shares_queue_with(*ticket);
        });
        (writes ? uses.writer : uses.readers.emplace_back()) = ticket;
    }
}

void QueuedArguments::await_turn() const {
    for (const Kept& kept : kept_)
        await(kept.earlier);
}

std::shared_ptr<Failure> QueuedArguments::failure_in(std::size_t argument) const {
    const std::shared_ptr<Ticket>& writer = kept_[argument].earlier.writer;
    return writer ? writer->await_retirement().failure : nullptr;
}

} // namespace runtime

void RawBuffer::forget_failure() const {
    if (history_) runtime::await_and_forget(*history_, true, false);
}

} // namespace cuberef
