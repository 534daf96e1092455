#pragma once

#include <csignal>
#include <thread>

namespace cuberef::cli {

/// While it lives, Ctrl-C cancels launches, so that they can say where they were. A second one ends the
/// process.
class Interrupt {
public:
    Interrupt();
    ~Interrupt();
    Interrupt(const Interrupt&) = delete;
    Interrupt& operator=(const Interrupt&) = delete;

    std::stop_token token() const { return source_.get_token(); }

private:
    struct sigaction before_{};
    std::stop_source source_;
    std::jthread relay_;
};

} // namespace cuberef::cli
