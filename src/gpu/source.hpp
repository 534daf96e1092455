#pragma once

#include "passes/pipeline.hpp"

/// CUDA C++ and OpenCL C from the IR, and the drivers that run them.
namespace cuberef::gpu {

enum class Language : u8 { Cuda, OpenCl };

/// All that decides a kernel's source.
struct Target {
    Language language = Language::Cuda;
    passes::Specialisation specialisation;
    bool vendor_math = false;
    /// Its loops end once the host raises a flag.
    bool stoppable = false;
    /// For CUDA: the compute capability, times ten.
    u32 architecture = 90;
    /// For OpenCL on a CPU. PoCL copies all that follows a conditional barrier, so its time doubles with
    /// each: the kernel is one loop around a single barrier, after which each unit resumes where it stopped.
    bool is_cpu = false;

    bool is_cuda() const { return language == Language::Cuda; }
    /// Planes are the hardware's warps. Otherwise their units meet in shared memory.
    bool has_warps() const { return is_cuda() && specialisation.plane == 32 && architecture >= 70; }
    /// The tensor cores round a float product as the reference does.
    bool has_exact_products() const {
        return specialisation.matrix_rule == passes::MatrixRule::H100 && architecture == 90;
    }
    friend bool operator==(const Target&, const Target&) = default;
};

/// One parameter of the entry point.
struct Slot {
    enum class Kind : u8 {
        Value,   ///< A scalar argument itself.
        Pointer, ///< The device's copy of a buffer, or of all those that overlap it.
        Length,  ///< Its size, in `unit` bytes.
        Offset,  ///< Where it starts among those that overlap it, in `unit` bytes.
        Stop,    ///< The flag of a stoppable kernel.
    };
    Kind kind = Kind::Value;
    u32 memory = 0;
    /// Of the parameter itself.
    u32 bytes = sizeof(u64);
    u32 unit = 1;
    bool written = false;
};

/// Where a correct device may give other bits than the reference.
struct Caveats {
    bool atomic_order = false;
    bool vendor_math = false;
    bool matrix_accumulation = false;
};

struct Source {
    std::string text;
    std::string entry;
    std::vector<Slot> slots;
    u32 units = 0;
    u64 shared_bytes = 0;
    /// CUDA cannot declare more than 48 KiB, so the launch supplies `shared_bytes`.
    bool shared_is_dynamic = false;
    /// For each unit.
    u64 local_bytes = 0;
    u64 constant_bytes = 0;
    u32 constant_arrays = 0;
    bool computes_f32 = false;
    /// The OpenCL extensions that it enables.
    std::vector<std::string> extensions;
    Caveats caveats;
    /// For reading its hidden logs. The kernel in it has no body.
    passes::Lowered logs;
};

/// The options with which the vendor's compiler keeps our rules, separated by spaces.
constexpr std::string_view compiler_options(Language language) {
    return language == Language::Cuda ? "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true"
                                      : "-cl-fp32-correctly-rounded-divide-sqrt";
}

/// Needs no device. Throws `Unsupported` for what the target cannot do, and `LaunchError` if the kernel grows
/// past a limit.
Source emit(const ir::Kernel& kernel, const Target& target);

} // namespace cuberef::gpu
