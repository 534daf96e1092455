#pragma once

#include <cuberef/device.hpp>

namespace cuberef {

namespace runtime {
class Ticket;
}

/// A launch in a `Queue`. Copies share it, on any thread, and dropping them changes nothing.
class QueuedLaunch {
public:
    /// Waits for its end, and then returns or throws what `Device::launch` would have.
    LaunchReport wait() const;
    /// Whether it ends within `limit`, well or not.
    bool wait_for(std::chrono::duration<double> limit) const;
    /// Makes it fail with a `LaunchError`, unless it ends first.
    void cancel() const;

private:
    friend class Queue;
    explicit QueuedLaunch(std::shared_ptr<runtime::Ticket> ticket) : ticket_(std::move(ticket)) {}

    std::shared_ptr<runtime::Ticket> ticket_;
};

/// Runs launches one after another, from a thread of its own that starts with the first. Any thread may use
/// it. docs/embedding.md says how launches wait for each other, and where a failure goes.
class Queue {
public:
    explicit Queue(Device device);
    /// Waits for every launch.
    ~Queue();
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;

    /// Returns at once, and throws only for arguments that do not fit the kernel. It keeps the kernel,
    /// scalars, shapes and each `Buffer`. Other memory must be left alone until the launch ends.
    QueuedLaunch launch(const Kernel& kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments);

    template <class... Args>
        requires(std::is_constructible_v<Argument, Args> && ...)
    QueuedLaunch launch(const Kernel& kernel, Dim3 cubes, Dim3 dim, Args&&... arguments) {
        static_assert((!is_temporary_memory<Args>() && ...),
                      "the launch would outlive this temporary: name the memory, or pass a Buffer");
        const std::array<Argument, sizeof...(Args)> list{Argument(std::forward<Args>(arguments))...};
        return launch(kernel, cubes, dim, std::span<const Argument>(list));
    }

    /// Waits for the launches so far. Throws the first error among them that nothing has thrown yet.
    void wait();
    /// Cancels the launches so far.
    void cancel();

private:
    template <class T>
    static constexpr bool is_temporary_memory() {
        if constexpr (ElementRange<T> && !std::ranges::borrowed_range<T>)
            return !std::is_same_v<std::remove_cvref_t<T>, Buffer<std::ranges::range_value_t<T>>>;
        return false;
    }

    class State;
    std::unique_ptr<State> state_;
};

} // namespace cuberef
