#include <cuberef/backend.hpp>

#include "gpu/support.hpp"

#include <fmt/format.h>

namespace cuberef {
namespace {

/// Indexed by `Engine`.
constexpr auto engines = std::to_array<std::string_view>({"auto", "interp", "jit", "cuda", "opencl"});

class DeviceBackend final : public Backend {
public:
    explicit DeviceBackend(Device device) : device_(std::move(device)) {}

    std::string name() const override {
        return std::string(engines[static_cast<std::size_t>(device_.options().engine)]);
    }

    BackendTraits traits() const override {
        const DeviceOptions& options = device_.options();
        BackendTraits traits{options.profile, options.plane, options.bounds, {}};
        if (!gpu::is_gpu(options.engine)) return traits;
        traits.freedoms = {Freedom::AtomicOrder,
                           options.vendor_math ? Freedom::VendorMath : Freedom::F64Functions};
        if (options.vendor_math && options.engine == Engine::Cuda)
            traits.freedoms.push_back(Freedom::MatrixAccumulation);
        return traits;
    }

    std::string lacks(const Job& job) override {
        try {
            device_.prepare(job.kernel, job.cubes, job.dim, job.arguments());
        } catch (const Unsupported& lack) {
            return lack.what();
        }
        return {};
    }

    void launch(const Job& job) override { job.launch_on(device_); }

private:
    Device device_;
};

} // namespace

std::unique_ptr<Backend> device_backend(Device device) {
    return std::make_unique<DeviceBackend>(std::move(device));
}

std::unique_ptr<Backend> open_backend(std::string_view name, DeviceOptions options,
                                      std::optional<Listing> source) {
    constexpr std::string_view command_prefix = "exec:";
    const std::chrono::duration<double> timeout =
        options.timeout.count() > 0 ? options.timeout : default_backend_timeout;
    if (name.starts_with(command_prefix))
        return command_backend(std::string(name.substr(command_prefix.size())),
                               {{options.profile, options.plane, options.bounds}, source, timeout});

    const auto* const found = std::ranges::find(engines, name);
    if (found == engines.end())
        throw InputError(fmt::format("error: there is no backend \"{}\"; name one of {}, or exec:COMMAND",
                                     name, fmt::join(engines, ", ")));
    if (source) throw InputError(fmt::format("error: only an exec: backend is sent source, not {}", name));
    options.engine = static_cast<Engine>(found - engines.begin());
    // The worker is timed from outside, which also catches a hang in a compiler or a driver.
    options.timeout = {};
    return isolated([&] { return device_backend(Device(options)); }, timeout);
}

} // namespace cuberef
