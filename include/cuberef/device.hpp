#pragma once

#include <cuberef/buffer.hpp>
#include <cuberef/kernel.hpp>
#include <cuberef/options.hpp>

#include <algorithm>
#include <stop_token>

namespace cuberef {

/// Whether this build can run on `engine`. One without LLVM has no JIT.
bool is_available(Engine engine);

/// The cube counts x, y and z that a buffer of u32 starts with, such as one that an earlier launch wrote.
/// Throws `InputError` for any other argument.
Dim3 cubes_from(const Argument& counts);

struct LaunchReport {
    /// `Interp` or `Jit`: the engine that finished the launch.
    Engine engine = Engine::Interp;
    /// Spent in this call on passes and code generation; 0 when the kernel was ready.
    std::chrono::duration<double> compile_time{0};
    /// The first 1,000 lines that the kernel gave, in the order of atomics, and how many more there were.
    std::vector<std::string> messages{};
    u64 omitted_messages = 0;

    /// The rest come from the checker. Findings are in the order of their lines.
    std::vector<Finding> findings{};
    u64 waived_findings = 0;
    std::vector<std::string> trace{};
    std::optional<Writer> last_writer{};
};

/// The forms in which a device can show a kernel.
enum class Listing : std::uint8_t {
    Lowered, ///< `.cube` text after all passes: what the engines run.
    Llvm,
    Assembly,
    Cuda,
    OpenCl,
};

/// An emulated GPU. Copies share their threads, and any thread may launch.
class Device {
public:
    /// Throws `InputError` for a bad option, and `LaunchError` for an engine that this build lacks.
    explicit Device(DeviceOptions options = {});

    /// With the number of threads and the plane width filled in.
    const DeviceOptions& options() const;

    /// `count` elements that nothing has written: every byte is 0xFF.
    template <Element T>
    Buffer<T> empty(std::size_t count) const {
        return Buffer<T>(count);
    }

    template <Element T>
    Buffer<T> zeros(std::size_t count) const {
        Buffer<T> buffer(count);
        std::ranges::fill(buffer, T{});
        buffer.raw().mark_written();
        return buffer;
    }

    /// A buffer holding a copy of `values`. To avoid the copy, pass them to `launch` as they are.
    template <ElementRange R>
    auto upload(const R& values) const {
        Buffer<std::ranges::range_value_t<R>> buffer(std::ranges::size(values));
        std::ranges::copy(values, buffer.begin());
        buffer.raw().mark_written();
        return buffer;
    }

    /// Runs `cubes` cubes of `dim` units each, and returns when the results are readable.
    /// Throws `InputError` for wrong arguments, and `LaunchError` past a limit, at the timeout, or once
    /// `cancel` is set.
    LaunchReport launch(const Kernel& kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments,
                        const std::stop_token& cancel = {}) const;

    template <class... Args>
        requires(std::is_constructible_v<Argument, Args> && ...)
    LaunchReport launch(const Kernel& kernel, Dim3 cubes, Dim3 dim, Args&&... arguments) const {
        const std::array<Argument, sizeof...(Args)> list{Argument(std::forward<Args>(arguments))...};
        return launch(kernel, cubes, dim, std::span<const Argument>(list));
    }

    /// Checks and compiles as the same `launch` would at its start, and runs nothing.
    LaunchReport prepare(const Kernel& kernel, Dim3 cubes, Dim3 dim,
                         std::span<const Argument> arguments) const;

    /// The kernel as this device would run it in cubes of `dim` units, on buffers that do not overlap.
    /// With arguments, it is the code that a first launch on them would get.
    std::string listing(const Kernel& kernel, Dim3 dim, Listing form, Dim3 cubes = {},
                        std::span<const Argument> arguments = {}) const;

private:
    class State;
    std::shared_ptr<State> state_;
};

} // namespace cuberef
