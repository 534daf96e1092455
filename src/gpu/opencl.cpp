#include "gpu/driver.hpp"
#include "gpu/shared_library.hpp"
#include "ir/limits.hpp"

#include <cuberef/backend.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace cuberef::gpu {
namespace {

// The numbers of CL/cl.h.
constexpr u32 platform_name = 0x0902;
constexpr u32 device_type = 0x1000;
constexpr u32 device_max_work_group_size = 0x1004;
constexpr u32 device_max_work_item_sizes = 0x1005;
constexpr u32 device_address_bits = 0x100D;
constexpr u32 device_max_mem_alloc_size = 0x1010;
constexpr u32 device_max_parameter_size = 0x1017;
constexpr u32 device_single_fp_config = 0x101B;
constexpr u32 device_max_constant_buffer_size = 0x1020;
constexpr u32 device_max_constant_args = 0x1021;
constexpr u32 device_local_mem_size = 0x1023;
constexpr u32 device_endian_little = 0x1026;
constexpr u32 device_available = 0x1027;
constexpr u32 device_compiler_available = 0x1028;
constexpr u32 device_name = 0x102B;
constexpr u32 device_extensions = 0x1030;
constexpr u32 context_platform = 0x1084;
constexpr u32 program_build_log = 0x1183;
constexpr u32 kernel_work_group_size = 0x11B0;
constexpr u32 event_command_execution_status = 0x11D3;
constexpr u64 type_cpu = 2, type_gpu = 4, type_all = 0xFFFFFFFF;
constexpr u64 fp_denorm = 1, fp_inf_nan = 2, fp_round_to_nearest = 4, fp_correctly_rounded_divide_sqrt = 128;
constexpr u64 mem_read_write = 1, mem_use_host_ptr = 8;
constexpr int complete = 0, running = 1;
constexpr u32 blocking = 1;

/// A CPU device keeps a whole cube's local arrays on one thread's stack, and does not check that they fit.
constexpr u64 local_bytes_on_a_cpu = u64{1} << 20;

void check(int status, std::string_view what) {
    if (status == 0) return;
    const bool is_memory = status <= -4 && status >= -6;
    throw LaunchError(fmt::format("error: OpenCL: {} failed with error {}{}", what, status,
                                  is_memory ? ": out of memory or other resources" : ""));
}

std::string lowercase(std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return text;
}

class OpenCl final : public Driver {
public:
    OpenCl()
        : opencl_({"libOpenCL.so.1", "libOpenCL.so"},
                  "there is no OpenCL device: no ICD loader is installed") {
        choose_device();
        const std::string extensions = text("clGetDeviceInfo", device_, device_extensions);
        const u64 float_config = number(device_, device_single_fp_config);
        rounds_correctly_ = (float_config & fp_correctly_rounded_divide_sqrt) != 0;
        capabilities_.is_cpu = (number(device_, device_type) & type_cpu) != 0;
        capabilities_.f64 = extensions.contains("cl_khr_fp64");
        capabilities_.atomics64 = extensions.contains("cl_khr_int64_base_atomics") &&
                                  extensions.contains("cl_khr_int64_extended_atomics");
        constexpr u64 ieee = fp_denorm | fp_inf_nan | fp_round_to_nearest;
        capabilities_.exact_f32 = rounds_correctly_ && (float_config & ieee) == ieee;
        // A cube is one row of work-items, and a row has a limit of its own.
        capabilities_.units = static_cast<u32>(std::min(number(device_, device_max_work_group_size),
                                                        number(device_, device_max_work_item_sizes)));
        capabilities_.constant_bytes = number(device_, device_max_constant_buffer_size);
        capabilities_.constant_arrays = number(device_, device_max_constant_args);
        capabilities_.parameter_bytes = number(device_, device_max_parameter_size);
        // The work-items along x are counted in the device's size_t.
        if (number(device_, device_address_bits) < 64) capabilities_.cubes.x /= ir::limits::units_per_cube;
        capabilities_.shared_bytes = number(device_, device_local_mem_size);
        if (capabilities_.is_cpu) capabilities_.cube_local_bytes = local_bytes_on_a_cpu;
        const std::array<std::intptr_t, 3> properties{context_platform,
                                                      reinterpret_cast<std::intptr_t>(platform_), 0};
        context_ =
            create("clCreateContext", "clReleaseContext", properties.data(), 1U, &device_, nullptr, nullptr);
        for (Handle* queue : {&queue_, &side_queue_})
            *queue = create("clCreateCommandQueue", "clReleaseCommandQueue", context_.get(), device_, u64{0});
        stop_flag_ = create("clCreateBuffer", "clReleaseMemObject", context_.get(),
                            mem_read_write | mem_use_host_ptr, sizeof stop_words_, &stop_words_);
    }

    Handle compile(const Source& source) override {
        const char* code = source.text.c_str();
        const Handle program =
            create("clCreateProgramWithSource", "clReleaseProgram", context_.get(), 1U, &code, nullptr);
        const std::string options =
            fmt::format("-w {}", rounds_correctly_ ? compiler_options(Language::OpenCl) : "");
        if (const int status = opencl_.call("clBuildProgram", program.get(), 1U, &device_, options.c_str(),
                                            nullptr, nullptr))
            throw LaunchError(fmt::format(
                "error: {} cannot compile {} (error {}):\n{}", capabilities_.name, source.entry, status,
                text("clGetProgramBuildInfo", program.get(), device_, program_build_log)));
        return create("clCreateKernel", "clReleaseKernel", program.get(), source.entry.c_str());
    }

    Handle allocate(u64 bytes) override {
        if (const u64 most = number(device_, device_max_mem_alloc_size); bytes > most)
            throw Unsupported(fmt::format("error: {} allows {} bytes in a buffer, not {}", capabilities_.name,
                                          most, bytes));
        return create("clCreateBuffer", "clReleaseMemObject", context_.get(), mem_read_write, bytes, nullptr);
    }

    void write(const Handle& memory, u64 offset, std::span<const std::byte> data) override {
        call("clEnqueueWriteBuffer", queue_.get(), memory.get(), blocking, offset, data.size(), data.data(),
             0U, nullptr, nullptr);
    }

    void read(const Handle& memory, u64 offset, std::span<std::byte> data) override {
        call("clEnqueueReadBuffer", queue_.get(), memory.get(), blocking, offset, data.size(), data.data(),
             0U, nullptr, nullptr);
    }

    void start(const Handle& kernel, const Source& source, std::span<u64> arguments, Dim3 cubes) override {
        for (u32 i = 0; i < arguments.size(); ++i)
            call("clSetKernelArg", kernel.get(), i, std::size_t{source.slots[i].bytes}, &arguments[i]);
        const std::array<std::size_t, 3> group{source.units, 1, 1};
        const std::array<std::size_t, 3> all{group[0] * cubes.x, cubes.y, cubes.z};
        void* event = nullptr;
        const int status = opencl_.call("clEnqueueNDRangeKernel", queue_.get(), kernel.get(), 3U, nullptr,
                                        all.data(), group.data(), 0U, nullptr, &event);
        if (status != 0) refuse_if_too_large(kernel, source);
        check(status, "clEnqueueNDRangeKernel");
        event_ = owned(event, "clReleaseEvent");
        call("clFlush", queue_.get());
    }

    Progress progress(bool wait) override {
        if (wait) call("clFinish", queue_.get());
        int status = 0;
        call("clGetEventInfo", event_.get(), event_command_execution_status, sizeof status, &status, nullptr);
        check(std::min(status, 0), "the kernel");
        if (status == complete) return Progress::Done;
        // A CPU device compiles for the cube's size only now. A GPU need never say that it has started.
        return status != running && capabilities_.is_cpu ? Progress::Starting : Progress::Running;
    }

    const Handle& stop_flag() override { return stop_flag_; }

    /// OpenCL promises no way to reach a running kernel. A device that shares the host's memory sees the
    /// word itself, and another may let a copy from a second queue overtake.
    void set_stop_flag(bool raised) override {
        static constexpr std::array<u32, 2> words{0, 1};
        const u32& word = words[raised ? 1 : 0];
        stop_words_[0] = word;
        if (capabilities_.is_cpu) return;
        call("clEnqueueWriteBuffer", side_queue_.get(), stop_flag_.get(), raised ? 0U : blocking,
             std::size_t{0}, sizeof word, &word, 0U, nullptr, nullptr);
        call("clFlush", side_queue_.get());
    }

private:
    /// Only once a launch has failed, since NVIDIA's driver answers 256 for kernels that it can run with
    /// more.
    void refuse_if_too_large(const Handle& kernel, const Source& source) const {
        std::size_t units = 0;
        call("clGetKernelWorkGroupInfo", kernel.get(), device_, kernel_work_group_size, sizeof units, &units,
             nullptr);
        if (units < source.units)
            throw Unsupported(fmt::format("error: {} can run {} in cubes of at most {} units, not {}",
                                          capabilities_.name, source.entry, units, source.units));
    }

    template <class... Arguments>
    void call(const char* name, Arguments... arguments) const {
        check(opencl_.call(name, arguments...), name);
    }

    Handle owned(void* object, const char* release) {
        return {object, [this, release](void* unused) {
                    if (!is_stuck) opencl_.call(release, unused);
                }};
    }

    template <class... Arguments>
    Handle create(const char* name, const char* release, Arguments... arguments) {
        int status = 0;
        void* object = opencl_.call<void*>(name, arguments..., &status);
        check(status, name);
        return owned(object, release);
    }

    template <class... Arguments>
    std::string text(const char* name, Arguments... arguments) const {
        std::size_t size = 0;
        call(name, arguments..., std::size_t{0}, nullptr, &size);
        std::string answer(size, '\0');
        call(name, arguments..., size, answer.data(), nullptr);
        return answer.substr(0, answer.find('\0'));
    }

    /// Of a list, the first.
    u64 number(void* device, u32 which) const {
        std::array<u64, 16> answer{};
        call("clGetDeviceInfo", device, which, sizeof answer, answer.data(), nullptr);
        return answer[0];
    }

    bool can_serve(void* device) const {
        return std::ranges::all_of(
            std::array{device_available, device_compiler_available, device_endian_little},
            [&](u32 which) { return number(device, which) != 0; });
    }

    /// Finding none is an error to OpenCL, but only an empty list here.
    template <class... Arguments>
    std::vector<void*> list(const char* name, Arguments... arguments) const {
        u32 count = 0;
        if (opencl_.call(name, arguments..., 0U, nullptr, &count) != 0 || count == 0) return {};
        std::vector<void*> found(count);
        call(name, arguments..., count, found.data(), nullptr);
        return found;
    }

    void choose_device() {
        const char* setting = std::getenv("CUBEREF_OPENCL_DEVICE");
        const std::string wanted = lowercase(setting != nullptr ? setting : "");
        const bool by_number =
            wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos;
        std::string choices;
        int best = 0;
        unsigned index = 0;
        for (void* platform : list("clGetPlatformIDs"))
            for (void* device : list("clGetDeviceIDs", platform, type_all)) {
                if (!can_serve(device)) continue;
                const std::string name = fmt::format("{} ({})", text("clGetDeviceInfo", device, device_name),
                                                     text("clGetPlatformInfo", platform, platform_name));
                int fit = (number(device, device_type) & type_gpu) != 0 ? 2 : 1;
                if (!wanted.empty() &&
                    (by_number ? wanted != std::to_string(index) : !lowercase(name).contains(wanted)))
                    fit = 0;
                choices += fmt::format("\n  {}: {}", index++, name);
                if (fit <= best) continue;
                best = fit;
                platform_ = platform;
                device_ = device;
                capabilities_.name = name;
            }
        if (index == 0)
            throw LaunchError(
                "error: there is no OpenCL device; Debian's pocl-opencl-icd makes one of the CPU");
        if (best == 0)
            throw LaunchError(
                fmt::format("error: CUBEREF_OPENCL_DEVICE is \"{}\", which is none of these devices:{}",
                            wanted, choices));
    }

    SharedLibrary opencl_;
    void* platform_ = nullptr;
    void* device_ = nullptr;
    bool rounds_correctly_ = false;
    Handle context_, queue_, side_queue_, event_, stop_flag_;
    /// Drivers share memory only in whole pages.
    alignas(4096) std::array<std::atomic<u32>, 1024> stop_words_{};
};

} // namespace

Driver& opencl_driver() {
    // Never destroyed, since a static kernel's code may be freed at any time during exit.
    static Driver& driver = *new OpenCl;
    return driver;
}

} // namespace cuberef::gpu
