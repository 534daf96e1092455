#include "capi/errors.hpp"
#include "capi/handles.hpp"
#include "capi/tensors.hpp"

#include <cuberef/queue.hpp>

using namespace cuberef;
using namespace cuberef::capi;

// NOLINTBEGIN(readability-identifier-naming): the C API names them
struct cuberef_queue : Queue {
    using Queue::Queue;
};

struct cuberef_queued : QueuedLaunch {};
// NOLINTEND(readability-identifier-naming)

cuberef_status cuberef_queue_create(const cuberef_device* device, cuberef_queue** queue) {
    return guarded([&] {
        cuberef_queue*& made = result(queue, "queue");
        made = new cuberef_queue(required(device, "device")->device);
    });
}

void cuberef_queue_free(cuberef_queue* queue) {
    delete queue;
}

cuberef_status cuberef_queue_launch(cuberef_queue* queue, const cuberef_kernel* kernel, cuberef_dim3 cubes,
                                    cuberef_dim3 dim, const DLTensor* arguments,
                                    const cuberef_details* details, size_t count, cuberef_queued** queued) {
    return guarded([&] {
        if (queued) *queued = nullptr;
        const Kernel& launched = required(kernel, "kernel")->program.kernel();
        const TensorArguments borrowed(launched, required(arguments, count, "arguments"), details);
        const auto add = [&] {
            return required(queue, "queue")->launch(launched, from_c(cubes), from_c(dim), borrowed.list());
        };
        // The handle's memory comes first, so that a call that fails has queued nothing.
        if (queued)
            *queued = new cuberef_queued{add()};
        else
            add();
    });
}

cuberef_status cuberef_queue_wait(cuberef_queue* queue) {
    return guarded([&] { required(queue, "queue")->wait(); });
}

cuberef_status cuberef_queue_cancel(cuberef_queue* queue) {
    return guarded([&] { required(queue, "queue")->cancel(); });
}

cuberef_status cuberef_queued_wait(const cuberef_queued* queued, cuberef_report** report) {
    return guarded([&] {
        if (report) *report = nullptr;
        LaunchReport finished = required(queued, "queued")->wait();
        if (report) *report = new cuberef_report(std::move(finished));
    });
}

cuberef_status cuberef_queued_wait_for(const cuberef_queued* queued, double seconds, bool* has_ended) {
    return guarded([&] {
        bool& answer = *required(has_ended, "has_ended");
        answer = required(queued, "queued")->wait_for(std::chrono::duration<double>(seconds));
    });
}

cuberef_status cuberef_queued_cancel(const cuberef_queued* queued) {
    return guarded([&] { required(queued, "queued")->cancel(); });
}

void cuberef_queued_free(cuberef_queued* queued) {
    delete queued;
}
