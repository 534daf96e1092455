#pragma once

#include "generate/scope.hpp"

#include <cuberef/backend.hpp>

#include <condition_variable>
#include <mutex>

namespace cuberef::generate {

/// What one copy of a backend is opened for.
struct Setting {
    /// 0 is the backend's own.
    u32 plane = 0;
    /// As in `DeviceOptions`.
    bool specialise = true;
    friend auto operator<=>(const Setting&, const Setting&) = default;
};

/// Copies of one backend, for several settings and several threads.
class Backends {
public:
    using Open = std::function<std::unique_ptr<Backend>(Setting)>;

    /// Opens them all at once, since an isolated one must be opened before any thread starts. A width may
    /// repeat, to be used more often. With `varies_specialisation`, each is also opened without that.
    Backends(const Open& open, const std::vector<u32>& planes, unsigned threads,
             bool varies_specialisation = false);

    bool varies_specialisation() const { return varies_specialisation_; }
    unsigned threads() const { return threads_; }
    /// What generated kernels may hold, by the backend's traits and by what it says that it lacks.
    Scope scope();
    /// Waits until a backend with that setting is free, and lends it to `use`.
    void with(Setting setting, const std::function<void(Backend&)>& use);

private:
    struct Slot {
        std::unique_ptr<Backend> backend;
        Setting setting;
        bool is_busy = false;
    };

    unsigned threads_;
    bool varies_specialisation_;
    std::vector<u32> planes_;
    std::vector<Slot> slots_;
    std::mutex mutex_;
    std::condition_variable freed_;
};

} // namespace cuberef::generate
