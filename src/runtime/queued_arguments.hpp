#pragma once

#include "runtime/ticket.hpp"

namespace cuberef::runtime {

/// The queued launches that the next use of a buffer may have to wait for.
struct QueuedUses {
    /// It stays for as long as its failure does.
    std::shared_ptr<Ticket> writer;
    /// Those since the writer: the latest of each queue.
    std::vector<std::shared_ptr<Ticket>> readers;
};

/// A launch's arguments, kept until its turn.
class QueuedArguments {
public:
    /// Throws as `Bindings` does.
    QueuedArguments(const Kernel& kernel, std::span<const Argument> arguments);

    std::span<const Argument> list() const { return list_; }
    /// Puts the launch after the earlier ones, in any queue, that it shares a `Buffer` with, unless both only
    /// read it.
    void take_place(const Kernel& kernel, const std::shared_ptr<Ticket>& ticket);
    /// Waits for those launches.
    void await_turn() const;
    /// After that: why an argument's `Buffer` is the output of a failed launch, or null.
    std::shared_ptr<Failure> failure_in(std::size_t argument) const;

private:
    struct Kept {
        std::shared_ptr<BufferHistory> history;
        std::vector<u64> metadata;
        QueuedUses earlier{};
    };

    std::vector<Argument> list_;
    std::vector<Kept> kept_;
};

} // namespace cuberef::runtime
