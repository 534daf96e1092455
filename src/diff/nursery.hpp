#pragma once

#include "diff/process.hpp"

namespace cuberef::differ {

/// A copy of this process that does nothing but start and stop workers, one at a time. It never has a second
/// thread, so it can fork safely however many this process starts later.
class Nursery {
public:
    /// Each worker runs `serve` on its end of a connection, and then exits.
    explicit Nursery(const std::function<void(Descriptor)>& serve);
    ~Nursery();
    Nursery(const Nursery&) = delete;
    Nursery& operator=(const Nursery&) = delete;

    /// Gives the connection to a new worker.
    Descriptor start();
    /// Kills the worker if it still runs, and gives its `waitpid` status.
    int stop();

private:
    Descriptor control_;
    int process_ = 0;
};

} // namespace cuberef::differ
