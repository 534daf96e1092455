#include "gpu/support.hpp"

#include <fmt/core.h>

namespace cuberef::gpu {

Driver& driver_for(Engine engine) {
    return engine == Engine::Cuda ? cuda_driver() : opencl_driver();
}

bool has_device(Engine engine) {
    try {
        driver_for(engine);
        return true;
    } catch (const LaunchError&) {
        return false;
    }
}

Target target_for(Language language, const passes::Specialisation& specialisation,
                  const DeviceOptions& options) {
    // The rest only tunes the JIT.
    return {.language = language,
            .specialisation = {.dim = specialisation.dim,
                               .plane = specialisation.plane,
                               .bounds = specialisation.bounds,
                               .aliased = specialisation.aliased,
                               .matrix_rule = specialisation.matrix_rule,
                               .widest_line = specialisation.widest_line},
            .vendor_math = options.vendor_math};
}

void check_support(const Capabilities& device, const Source& source, bool vendor_math, Dim3 cubes) {
    std::string lacks;
    const auto note = [&](const std::string& cause) {
        lacks +=
            fmt::format("{}error: {}: {} {}", lacks.empty() ? "" : "\n", source.entry, device.name, cause);
    };
    const auto limit = [&](u64 asked, u64 most, const std::string& what) {
        if (asked > most) note(fmt::format("allows {} {}, not {}", most, what, asked));
    };
    for (const std::string& extension : source.extensions) {
        if (extension == "cl_khr_fp64" && !device.f64)
            note("has no f64 (cl_khr_fp64), which our f32 math functions use too; --vendor-math avoids that");
        if (extension != "cl_khr_fp64" && !device.atomics64)
            note(fmt::format("has no 64-bit atomics ({})", extension));
    }
    if (!device.exact_f32 && !vendor_math && source.computes_f32)
        note("flushes f32 subnormals, or divides inexactly; --vendor-math accepts that");
    limit(source.units, device.units, "units per cube");
    limit(source.shared_bytes, device.shared_bytes,
          "bytes of shared memory, with those for planes and matrices");
    limit(source.local_bytes, device.unit_local_bytes, "bytes of local arrays per unit");
    limit(source.local_bytes * source.units, device.cube_local_bytes, "bytes of local arrays per cube");
    limit(source.constant_bytes, device.constant_bytes, "bytes of constant arrays");
    limit(source.constant_arrays, device.constant_arrays, "constant arrays");
    u64 parameter_bytes = 0;
    for (const Slot& slot : source.slots)
        parameter_bytes = (parameter_bytes + slot.bytes - 1) / slot.bytes * slot.bytes + slot.bytes;
    limit(parameter_bytes, device.parameter_bytes, "bytes of parameters");
    for (unsigned axis = 0; axis < 3; ++axis)
        limit(cubes[axis], device.cubes[axis], fmt::format("cubes along {}", "xyz"[axis]));
    if (!lacks.empty()) throw Unsupported(lacks);
}

} // namespace cuberef::gpu
