#include "cli/interrupt.hpp"

#include "runtime/threads.hpp"

#include <semaphore.h>
#include <unistd.h>

namespace cuberef::cli {
namespace {

/// A signal handler may post to a semaphore, but not request a stop.
sem_t pressed;

} // namespace

Interrupt::Interrupt() {
    sem_init(&pressed, 0, 0);
    relay_ = runtime::start_thread([this] {
        TEMP_FAILURE_RETRY(sem_wait(&pressed));
        source_.request_stop();
    });
    struct sigaction action{};
    action.sa_handler = [](int) { sem_post(&pressed); };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, nullptr, &before_);
    // A shell has its background jobs ignore it.
    if (before_.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
}

Interrupt::~Interrupt() {
    sigaction(SIGINT, &before_, nullptr);
    sem_post(&pressed);
}

} // namespace cuberef::cli
