#pragma once

#include <cuberef/type.hpp>

namespace cuberef {

/// A way in which the model lets a correct backend differ from the reference.
enum class Freedom : u8 {
    AtomicOrder,
    VendorMath,
    MatrixAccumulation,
    NanBits,
    /// The part of `VendorMath` that is left when cuberef's inline functions are kept.
    F64Functions,
};

/// Indexed by `Freedom`.
inline constexpr auto freedom_names = std::to_array<std::string_view>(
    {"atomic-order", "vendor-math", "matrix-accumulation", "nan-bits", "f64-functions"});

} // namespace cuberef
