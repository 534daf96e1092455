#include "capi/dump.hpp"
#include "capi/errors.hpp"
#include "capi/handles.hpp"
#include "capi/options.hpp"
#include "capi/tensors.hpp"
#include "runtime/profile.hpp"

using namespace cuberef;
using namespace cuberef::capi;

namespace {

cuberef_dim3 to_c(Dim3 extents) {
    return {extents.x, extents.y, extents.z};
}

} // namespace

cuberef_device::cuberef_device(DeviceOptions options) : device(std::move(options)) {
    const runtime::Profile& profile = runtime::find_profile(device.options().profile);
    limits = {.plane = device.options().plane,
              .threads = device.options().threads,
              .units_per_cube = profile.units_per_cube,
              .cube_dim = to_c(profile.cube_dim),
              .cube_count = to_c(profile.cube_count),
              .shared_bytes = profile.shared_bytes,
              .has_newer_tensor_maps = profile.features().newer_tensor_maps};
}

cuberef_status cuberef_device_create(const cuberef_option* options, size_t count, cuberef_device** device) {
    return guarded([&] {
        cuberef_device*& made = result(device, "device");
        made = new cuberef_device(read_options(required(options, count, "options")));
    });
}

void cuberef_device_free(cuberef_device* device) {
    delete device;
}

const cuberef_limits* cuberef_device_limits(const cuberef_device* device) {
    return device ? &device->limits : nullptr;
}

cuberef_status cuberef_device_accepts(const cuberef_device* device, const cuberef_kernel* kernel) {
    return guarded([&] {
        const runtime::Profile& profile =
            runtime::find_profile(required(device, "device")->device.options().profile);
        const ir::Kernel& written = required(kernel, "kernel")->program.kernel().ir();
        runtime::check_limits(profile, written, written.cluster, {});
        runtime::check_features(profile.features(), profile.name, written);
    });
}

cuberef_status cuberef_launch(const cuberef_device* device, const cuberef_kernel* kernel, cuberef_dim3 cubes,
                              cuberef_dim3 dim, const DLTensor* arguments, size_t count,
                              cuberef_report** report) {
    return cuberef_launch_with(device, kernel, cubes, dim, arguments, nullptr, count, report);
}

cuberef_status cuberef_launch_with(const cuberef_device* device, const cuberef_kernel* kernel,
                                   cuberef_dim3 cubes, cuberef_dim3 dim, const DLTensor* arguments,
                                   const cuberef_details* details, size_t count, cuberef_report** report) {
    return guarded([&] {
        if (report) *report = nullptr;
        const Kernel& launched = required(kernel, "kernel")->program.kernel();
        const TensorArguments borrowed(launched, required(arguments, count, "arguments"), details);
        LaunchReport finished =
            required(device, "device")->device.launch(launched, from_c(cubes), from_c(dim), borrowed.list());
        if (report) *report = new cuberef_report(std::move(finished));
    });
}

cuberef_status cuberef_dump(const cuberef_device* device, const cuberef_kernel* kernel, cuberef_dim3 cubes,
                            cuberef_dim3 dim, const DLTensor* arguments, const cuberef_details* details,
                            size_t count, const char* folder) {
    return guarded([&] {
        const Program& program = required(kernel, "kernel")->program;
        const TensorArguments borrowed(program.kernel(), required(arguments, count, "arguments"), details);
        dump(required(device, "device")->device.options(), program, from_c(cubes), from_c(dim),
             borrowed.list(), details, required(folder, "folder"));
    });
}
