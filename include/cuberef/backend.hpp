#pragma once

#include <cuberef/device.hpp>
#include <cuberef/freedom.hpp>
#include <cuberef/program.hpp>

#include <functional>

namespace cuberef {

/// One whole launch: a kernel, its geometry, and the memory of each parameter. Copies share that memory.
struct Job {
    Kernel kernel;
    Dim3 cubes, dim;
    /// In the parameters' order. A scalar's holds one element, and a tensor's has its metadata.
    std::vector<RawBuffer> inputs;
    /// A backend that has a timeout waits no longer than this, either.
    std::chrono::duration<double> patience = std::chrono::duration<double>::max();

    /// Throws `InputError` if the launch block leaves something out.
    static Job from(const Program& program);
    /// Copies the arguments. One buffer may be passed twice; any other overlap is an `InputError`.
    static Job from(Kernel kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments);

    /// The same launch on memory of its own.
    Job copy() const;
    /// What `Device::launch` takes. The job must outlive them.
    std::vector<Argument> arguments() const;
    LaunchReport launch_on(const Device& device) const;
    /// A `.cube` file that needs no other. Throws `InputError` if two parameters share their memory.
    std::string text() const;
};

/// The device that the reference emulates when it is compared with a backend.
struct BackendTraits {
    /// Its limits and features.
    std::string profile = "default";
    /// 0 is the profile's own.
    unsigned plane = 0;
    Bounds bounds = Bounds::Checked;
    /// Those that it may take. Without any, it promises the reference's bits.
    std::vector<Freedom> freedoms{Freedom::AtomicOrder, Freedom::VendorMath, Freedom::MatrixAccumulation,
                                  Freedom::NanBits};
};

/// The backend lacks something that a launch needs. That is nobody's fault.
class Unsupported : public LaunchError {
public:
    using LaunchError::LaunchError;
};

/// How a backend failed to give results.
enum class Failure : u8 { Error, Crash, Hang };

class BackendError : public LaunchError {
public:
    BackendError(Failure failure, const std::string& message) : LaunchError(message), failure_(failure) {}
    Failure failure() const { return failure_; }

private:
    Failure failure_;
};

/// Anything that runs kernels and can be checked against the reference. One thread uses it at a time.
class Backend {
public:
    virtual ~Backend() = default;

    virtual std::string name() const = 0;
    virtual BackendTraits traits() const { return {}; }
    /// What the job needs and the backend lacks; empty if it can run.
    virtual std::string lacks(const Job&) { return {}; }
    /// Leaves the results in the job's `mut` buffers. It may throw `Unsupported`. An `InputError` means that
    /// the backend was set up wrongly, and any other exception counts as its fault.
    virtual void launch(const Job& job) = 0;
};

/// The device's engine, in this process.
std::unique_ptr<Backend> device_backend(Device device);

/// How long a backend may take before it counts as hung, where no timeout is given.
inline constexpr std::chrono::duration<double> default_backend_timeout{60};

/// Runs what `make` returns in a worker process, which is replaced after a crash or a hang. Those throw
/// `BackendError`, and what `make` throws is thrown here.
///
/// This call forks once, so make it before the process starts threads or loads a GPU driver. Every worker
/// descends from that one copy, and sees the process as it was then.
std::unique_ptr<Backend> isolated(const std::function<std::unique_ptr<Backend>()>& make,
                                  std::chrono::duration<double> timeout = default_backend_timeout);

struct CommandOptions {
    BackendTraits traits{};
    /// `Cuda` or `OpenCl`, for a command that wants that source beside the `.cube` file.
    std::optional<Listing> source{};
    std::chrono::duration<double> timeout = default_backend_timeout;
};

/// A shell command that speaks the protocol of docs/diff.md.
std::unique_ptr<Backend> command_backend(std::string command, CommandOptions options = {});

/// What `--against` names: an engine, `isolated`, or "exec:COMMAND". `source` is for a command.
/// Throws `InputError` for another name, and `LaunchError` for an engine that is not there.
std::unique_ptr<Backend> open_backend(std::string_view name, DeviceOptions options = {},
                                      std::optional<Listing> source = {});

} // namespace cuberef
