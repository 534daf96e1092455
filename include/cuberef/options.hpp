#pragma once

#include <cuberef/finding.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace cuberef {

enum class Engine : std::uint8_t {
    Auto,   ///< Starts on the interpreter and moves to compiled code when that pays.
    Interp, ///< The SIMD interpreter.
    Jit,    ///< Code compiled by LLVM.
    Cuda,   ///< An NVIDIA GPU, through NVRTC and the driver.
    OpenCl, ///< Any OpenCL device.
};

/// What an access outside its array does.
enum class Bounds : std::uint8_t {
    Checked,   ///< A read gives 0; a write or atomic touches nothing.
    Clamp,     ///< It goes to a buffer's last element, as in newer CubeCL. Other arrays stay checked.
    Unchecked, ///< It is undefined, and can crash the process.
    Validate,  ///< As `Checked`, and the launch reports each one that is outside a buffer.
    Strict,    ///< As `Checked`, but the launch then fails with a `LaunchError` that gives its line.
};

struct DeviceOptions {
    Engine engine = Engine::Auto;
    /// Worker threads, the caller's included. 0 is one for each core.
    unsigned threads = 0;
    /// Units in a plane: 1, 4, 8, 16, 32 or 64. 0 is the profile's own.
    unsigned plane = 0;
    /// The device whose plane width and limits apply.
    std::string profile = "default";
    Bounds bounds = Bounds::Checked;
    /// How often each launch is likely to be repeated. `Auto` compiles sooner for more.
    unsigned expected_launches = 1;
    /// A launch that runs longer fails with a `LaunchError`. 0 is no limit.
    std::chrono::duration<double> timeout{0};
    /// On `Cuda` and `OpenCl`: the vendor's math functions in place of ours, so bits may differ.
    bool vendor_math = false;
    /// Cubes run in the oneTBB arena of the thread that makes the device, which then decides `threads`.
    bool share_arena = false;
    /// Keeps compiled code on disk, and looks for it there.
    bool cache = true;
    /// Empty is the user's default.
    std::string cache_folder{};
    /// Compiles for the integer arguments, lengths and cube count of a kernel's first launch, and more
    /// generally once those change. The results are the same.
    bool specialise = true;

    /// Runs each launch under the checker, which fills in `LaunchReport::findings`.
    bool check = false;
    std::vector<Waiver> waivers{};
    /// With `check`: the unit whose statements go to `LaunchReport::trace`.
    std::optional<UnitId> trace{};
    /// With `check`: the element whose `LaunchReport::last_writer` is wanted.
    std::optional<ElementId> watch{};
    /// With `check`: 0 is the reference order, and any other seeds a legal order of cubes and planes.
    u64 schedule = 0;
};

} // namespace cuberef
