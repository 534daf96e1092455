#include "gpu/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace cuberef::gpu {
namespace {

constexpr std::string_view toolkit_folder = "/usr/local/cuda/lib64/";
constexpr int oldest_version = 11;

std::vector<std::string> files_for(int driver_version) {
    std::vector<std::string> files;
    for (int version = std::max(driver_version, oldest_version); version >= oldest_version; --version)
        for (const std::string_view folder : {std::string_view(), toolkit_folder})
            // All of 11.2 to 11.8 have this one name.
            files.push_back(fmt::format("{}libnvrtc.so.{}{}", folder, version, version == 11 ? ".2" : ""));
    return files;
}

} // namespace

Nvrtc::Nvrtc(int driver_version, u32 architecture)
    : library_(files_for(driver_version),
               fmt::format("CUDA needs NVRTC, no newer than the driver's CUDA {}; add its folder to "
                           "LD_LIBRARY_PATH",
                           driver_version)),
      architecture_(architecture) {
    int major = 0;
    int minor = 0;
    library_.call("nvrtcVersion", &major, &minor);
    // NVRTC seeks its other half only on the library path, or among what is loaded.
    dlopen(fmt::format("{}libnvrtc-builtins.so.{}.{}", toolkit_folder, major, minor).c_str(), RTLD_LAZY);

    int count = 0;
    library_.call("nvrtcGetNumSupportedArchs", &count);
    std::vector<u32> known(count);
    library_.call("nvrtcGetSupportedArchs", known.data());
    if (!std::ranges::contains(known, architecture))
        throw LaunchError(fmt::format("error: this GPU is sm_{}, but NVRTC {}.{} compiles only for sm_{}",
                                      architecture, major, minor, fmt::join(known, ", sm_")));
}

std::string Nvrtc::compile(const Source& source) const {
    std::vector<std::string> options{fmt::format("--gpu-architecture=sm_{}", architecture_),
                                     "--disable-warnings"};
    std::istringstream rules{std::string(compiler_options(Language::Cuda))};
    for (std::string option; rules >> option;)
        options.push_back(option);
    std::vector<const char*> pointers;
    pointers.reserve(options.size());
    for (const std::string& option : options)
        pointers.push_back(option.c_str());

    void* program = nullptr;
    int status = library_.call("nvrtcCreateProgram", &program, source.text.c_str(),
                               (source.entry + ".cu").c_str(), 0, nullptr, nullptr);
    const std::shared_ptr<void> owner(program,
                                      [&](void* unused) { library_.call("nvrtcDestroyProgram", &unused); });
    const auto output = [&](const char* measure, const char* fetch) {
        std::size_t size = 0;
        library_.call(measure, program, &size);
        std::string bytes(size, '\0');
        library_.call(fetch, program, bytes.data());
        return bytes;
    };
    if (status == 0)
        status =
            library_.call("nvrtcCompileProgram", program, static_cast<int>(pointers.size()), pointers.data());
    if (status == 0) return output("nvrtcGetCUBINSize", "nvrtcGetCUBIN");
    throw LaunchError(fmt::format("error: NVRTC cannot compile {}: {}\n{}", source.entry,
                                  library_.call<const char*>("nvrtcGetErrorString", status),
                                  output("nvrtcGetProgramLogSize", "nvrtcGetProgramLog").c_str()));
}

} // namespace cuberef::gpu
