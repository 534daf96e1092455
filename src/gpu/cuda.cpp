#include "gpu/driver.hpp"
#include "gpu/nvrtc.hpp"

#include <fmt/core.h>

namespace cuberef::gpu {
namespace {

// The numbers of cuda.h.
constexpr int not_ready = 600;
constexpr int max_threads_per_block = 1;
constexpr int max_grid_dim_x = 5;
constexpr int compute_capability_major = 75;
constexpr int compute_capability_minor = 76;
constexpr int max_shared_memory_per_block_optin = 97;
constexpr int max_dynamic_shared_size_bytes = 8;
constexpr unsigned stream_non_blocking = 1;

// Limits that the driver has no query for.
constexpr u64 most_local_bytes = u64{512} * 1024;
constexpr u64 most_parameter_bytes = 4096;

class Cuda final : public Driver {
public:
    Cuda() : cuda_({"libcuda.so.1"}, "there is no CUDA device: NVIDIA's driver is not installed") {
        if (const int status = cuda_.call("cuInit", 0U); status != 0)
            throw LaunchError("error: there is no CUDA device: " + explain(status));
        check(cuda_.call("cuDeviceGet", &device_, 0), "cuDeviceGet");
        check(cuda_.call("cuDevicePrimaryCtxRetain", &context_, device_), "cuDevicePrimaryCtxRetain");
        std::array<char, 256> name{};
        call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device_);
        capabilities_.name = name.data();
        capabilities_.units = attribute(max_threads_per_block);
        capabilities_.shared_bytes = attribute(max_shared_memory_per_block_optin);
        capabilities_.cubes = {attribute(max_grid_dim_x), attribute(max_grid_dim_x + 1),
                               attribute(max_grid_dim_x + 2)};
        capabilities_.architecture =
            10 * attribute(compute_capability_major) + attribute(compute_capability_minor);
        capabilities_.unit_local_bytes = most_local_bytes;
        capabilities_.parameter_bytes = most_parameter_bytes;
        int version = 0;
        call("cuDriverGetVersion", &version);
        nvrtc_ = std::make_unique<Nvrtc>(version / 1000, capabilities_.architecture);
        call("cuStreamCreate", &side_stream_, stream_non_blocking);
        stop_flag_ = allocate(sizeof(u32));
    }

    Handle compile(const Source& source) override {
        const std::string code = nvrtc_->compile(source);
        void* module = nullptr;
        call("cuModuleLoadData", &module, code.data());
        Handle owner = owned(module, "cuModuleUnload");
        void* function = nullptr;
        call("cuModuleGetFunction", &function, module, source.entry.c_str());
        if (source.shared_is_dynamic)
            call("cuFuncSetAttribute", function, max_dynamic_shared_size_bytes,
                 static_cast<int>(source.shared_bytes));
        return {std::move(owner), function};
    }

    Handle allocate(u64 bytes) override {
        void* memory = nullptr;
        call("cuMemAlloc_v2", &memory, bytes);
        return owned(memory, "cuMemFree_v2");
    }

    void write(const Handle& memory, u64 offset, std::span<const std::byte> data) override {
        call("cuMemcpyHtoD_v2", address(memory) + offset, data.data(), data.size());
    }

    void read(const Handle& memory, u64 offset, std::span<std::byte> data) override {
        call("cuMemcpyDtoH_v2", data.data(), address(memory) + offset, data.size());
    }

    void start(const Handle& kernel, const Source& source, std::span<u64> arguments, Dim3 cubes) override {
        std::vector<void*> pointers;
        for (u64& argument : arguments)
            pointers.push_back(&argument);
        call("cuLaunchKernel", kernel.get(), cubes.x, cubes.y, cubes.z, source.units, 1U, 1U,
             static_cast<u32>(source.shared_is_dynamic ? source.shared_bytes : 0), nullptr, pointers.data(),
             nullptr);
    }

    Progress progress(bool wait) override {
        const int status = in_context(wait ? "cuStreamSynchronize" : "cuStreamQuery", nullptr);
        if (status == not_ready) return Progress::Running;
        check(status, "the kernel");
        return Progress::Done;
    }

    const Handle& stop_flag() override { return stop_flag_; }

    void set_stop_flag(bool raised) override {
        const u32 word = raised ? 1 : 0;
        call("cuMemcpyHtoDAsync_v2", address(stop_flag_), &word, sizeof word, side_stream_);
        call("cuStreamSynchronize", side_stream_);
    }

private:
    static u64 address(const Handle& memory) { return reinterpret_cast<u64>(memory.get()); }

    std::string explain(int status) const {
        const char* text = nullptr;
        cuda_.call("cuGetErrorString", status, &text);
        return text != nullptr ? text : fmt::format("error {}", status);
    }

    void check(int status, std::string_view what) const {
        if (status != 0) throw LaunchError(fmt::format("error: CUDA: {} failed: {}", what, explain(status)));
    }

    /// Leaves the thread's own context as it was.
    template <class... Arguments>
    int in_context(const char* name, Arguments... arguments) const {
        if (const int status = cuda_.call("cuCtxPushCurrent_v2", context_); status != 0) return status;
        const int status = cuda_.call(name, arguments...);
        void* popped = nullptr;
        cuda_.call("cuCtxPopCurrent_v2", &popped);
        return status;
    }

    template <class... Arguments>
    void call(const char* name, Arguments... arguments) const {
        check(in_context(name, arguments...), name);
    }

    u32 attribute(int which) const {
        int value = 0;
        call("cuDeviceGetAttribute", &value, which, device_);
        return static_cast<u32>(value);
    }

    Handle owned(void* object, const char* release) {
        return {object, [this, release](void* unused) {
                    if (!is_stuck) in_context(release, unused);
                }};
    }

    SharedLibrary cuda_;
    std::unique_ptr<Nvrtc> nvrtc_;
    int device_ = 0;
    void* context_ = nullptr;
    /// It does not wait for the kernel, which runs in the default stream.
    void* side_stream_ = nullptr;
    Handle stop_flag_;
};

} // namespace

Driver& cuda_driver() {
    // Never destroyed, since a static kernel's code may be freed at any time during exit.
    static Driver& driver = *new Cuda;
    return driver;
}

} // namespace cuberef::gpu
