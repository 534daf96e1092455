// Runs OpenCL kernels for the benchmark, on the one runtime that its environment selects.
#include "channel.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <algorithm>
#include <chrono>

namespace cuberef::bench {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

struct Launch {
    cl::Kernel kernel;
    std::array<std::size_t, 3> dim;
    std::vector<cl::Buffer> buffers;
};

class Runner {
public:
    explicit Runner(const Channel& channel) : channel_(channel) {
        std::vector<cl::Device> devices;
        cl::Platform::get().getDevices(CL_DEVICE_TYPE_CPU, &devices);
        device_ = devices.at(0);
        context_ = cl::Context(device_);
        queue_ = cl::CommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE);
        succeed();
        channel_.send_text(device_.getInfo<CL_DRIVER_VERSION>() + ", " +
                           std::to_string(device_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()) + " threads");
    }

    void serve() {
        switch (const auto request = channel_.receive<Request>(); request) {
        case Request::Start: start(); break;
        case Request::Time:
        case Request::RoundTrip: {
            const auto number = channel_.receive<std::size_t>();
            const auto cubes = channel_.receive<std::array<std::size_t, 3>>();
            const Launch& launch = launches_.at(number);
            const double time = request == Request::Time ? run(launch, cubes) : round_trip(launch, cubes);
            succeed();
            channel_.send(time);
            break;
        }
        case Request::Clear:
            launches_.clear();
            succeed();
            break;
        }
    }

private:
    void succeed() const { channel_.send_text(""); }

    /// The runtime's own figure in milliseconds, which leaves out queueing and waking the host.
    double run(const Launch& launch, std::array<std::size_t, 3> cubes) const {
        const auto [x, y, z] = launch.dim;
        cl::Event event;
        queue_.enqueueNDRangeKernel(launch.kernel, cl::NullRange, {cubes[0] * x, cubes[1] * y, cubes[2] * z},
                                    {x, y, z}, nullptr, &event);
        event.wait();
        return 1e-6 * static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                          event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
    }

    /// On a queue of its own, since profiling slows a launch down.
    double round_trip(const Launch& launch, std::array<std::size_t, 3> cubes) const {
        const cl::CommandQueue queue(context_, device_);
        const auto [x, y, z] = launch.dim;
        std::vector<double> times(round_trips);
        for (double& time : times) {
            const auto start = Clock::now();
            queue.enqueueNDRangeKernel(launch.kernel, cl::NullRange,
                                       {cubes[0] * x, cubes[1] * y, cubes[2] * z}, {x, y, z});
            queue.finish();
            time = milliseconds_since(start);
        }
        std::ranges::sort(times);
        return times[round_trips / 2];
    }

    void start() {
        // The whole request is read before anything can fail, so that the channel stays in step.
        const std::string source = channel_.receive_block();
        const std::string name = channel_.receive_block();
        const auto [cubes, dim, count] = channel_.receive<Geometry>();
        std::vector<std::pair<ParameterHeader, std::string>> parameters(count);
        for (auto& [header, bytes] : parameters) {
            header = channel_.receive<ParameterHeader>();
            bytes = channel_.receive_block();
        }

        Launch launch{{}, dim, {}};
        const auto build_start = Clock::now();
        const cl::Program program(context_, source);
        // Oclgrind's compiler fails on any version but its default.
        program.build(device_,
                      device_.getInfo<CL_DEVICE_NAME>().starts_with("Oclgrind") ? "" : "-cl-std=CL3.0");
        launch.kernel = cl::Kernel(program, name.c_str());
        double compile_time = milliseconds_since(build_start);

        std::vector<std::pair<cl::Buffer, std::string*>> outputs;
        cl_uint position = 0;
        for (auto& [header, bytes] : parameters) {
            if (header.role == Role::Scalar) {
                launch.kernel.setArg(position++, bytes.size(), bytes.data());
                continue;
            }
            const cl_mem_flags access = header.role == Role::Output ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
            const cl::Buffer& buffer = launch.buffers.emplace_back(context_, access | CL_MEM_COPY_HOST_PTR,
                                                                   bytes.size(), bytes.data());
            launch.kernel.setArg(position++, buffer);
            launch.kernel.setArg(position++, header.length);
            if (header.role == Role::Output) outputs.emplace_back(buffer, &bytes);
        }

        // PoCL generates its code in the first launch, ahead of the part that it times.
        const auto launch_start = Clock::now();
        const double running = run(launch, cubes);
        compile_time += milliseconds_since(launch_start) - running;

        for (const auto& [buffer, bytes] : outputs)
            queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes->size(), bytes->data());
        launches_.push_back(std::move(launch));
        succeed();
        channel_.send(compile_time);
        for (const auto& output : outputs)
            channel_.send_text(*output.second);
    }

    const Channel& channel_;
    cl::Device device_;
    cl::Context context_;
    cl::CommandQueue queue_;
    std::vector<Launch> launches_;
};

/// Runs `step`, and replies with the error if OpenCL refuses it.
template <class Step>
bool attempt(const Channel& channel, Step step) {
    try {
        step();
        return true;
    } catch (const cl::BuildError& error) {
        channel.send_text("the kernel does not build: " + error.getBuildLog().at(0).second);
    } catch (const cl::Error& error) {
        channel.send_text(std::string(error.what()) + " failed with code " + std::to_string(error.err()));
    }
    return false;
}

} // namespace
} // namespace cuberef::bench

int main() try {
    using namespace cuberef::bench;
    const Channel channel(runner_socket);
    std::unique_ptr<Runner> runner;
    if (!attempt(channel, [&] { runner = std::make_unique<Runner>(channel); })) return 1;
    for (;;)
        attempt(channel, [&] { runner->serve(); });
} catch (const cuberef::bench::ChannelClosed&) {
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "opencl_runner: %s\n", error.what());
    return 1;
}
