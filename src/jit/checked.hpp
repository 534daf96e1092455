#pragma once

#include <cuberef/error.hpp>

#include <llvm/Support/Error.h>

namespace cuberef::jit {

inline void checked(llvm::Error error) {
    if (error) throw LaunchError("error: the JIT failed: " + llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
    checked(result.takeError());
    return std::forward<T>(*result);
}

} // namespace cuberef::jit
