#pragma once

#include <cuberef/ops.hpp>

namespace cuberef::jit {

/// Compiled code has the arguments and result of `Executable::run`.
inline constexpr const char* entry_symbol = "cuberef_kernel";

inline std::string library_symbol(ir::Opcode op) {
    return "cuberef_" + std::string(info(op).spelling);
}

} // namespace cuberef::jit
