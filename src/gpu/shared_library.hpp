#pragma once

#include <cuberef/error.hpp>

#include <string>
#include <vector>

#include <dlfcn.h>

namespace cuberef::gpu {

/// A vendor's library. It is never unloaded, since drivers keep threads of their own.
class SharedLibrary {
public:
    /// Loads the first of `files` that it can. Otherwise it throws `LaunchError` with `advice` and the cause.
    SharedLibrary(const std::vector<std::string>& files, const std::string& advice) {
        std::string cause;
        for (const std::string& file : files) {
            handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
            if (handle_ != nullptr) return;
            if (cause.empty()) cause = dlerror();
        }
        throw LaunchError("error: " + advice + " (" + cause + ")");
    }

    /// Each argument must have exactly the size of its parameter.
    template <class Result = int, class... Arguments>
    Result call(const char* name, Arguments... arguments) const {
        void* function = dlsym(handle_, name);
        if (function == nullptr)
            throw LaunchError(std::string("error: the GPU's library is too old: it lacks ") + name);
        return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
    }

private:
    void* handle_ = nullptr;
};

} // namespace cuberef::gpu
