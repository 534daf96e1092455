#pragma once

#include "runtime/threads.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>

namespace cuberef::runtime {

/// A longer wait would overflow the clock.
inline std::chrono::duration<double> within_clock(std::chrono::duration<double> wait) {
    return std::min(wait, std::chrono::duration<double>(std::chrono::years(10)));
}

/// Sets `stop` if it is still alive after `timeout`. With a timeout of zero it does nothing.
class Watchdog {
public:
    Watchdog(std::chrono::duration<double> timeout, std::atomic<std::uint32_t>& stop) {
        if (timeout.count() == 0) return;
        thread_ = start_thread([timeout, &stop](const std::stop_token& dismissed) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait_for(lock, dismissed, within_clock(timeout),
                                                   [] { return false; });
            stop = 1;
        });
    }

private:
    std::jthread thread_{};
};

} // namespace cuberef::runtime
