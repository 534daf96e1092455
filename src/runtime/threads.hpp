#pragma once

#include <cuberef/error.hpp>

#include <thread>

namespace cuberef::runtime {

/// Throws `LaunchError` if the system has no room for another thread.
template <class Body>
std::jthread start_thread(Body body) try {
    return std::jthread(std::move(body));
} catch (const std::system_error& error) {
    throw LaunchError(std::string("error: cannot start a thread: ") + error.what());
}

} // namespace cuberef::runtime
