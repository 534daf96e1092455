#pragma once

#include <cstdint>

namespace cuberef {

/// What a matrix load through a tensor layout gives outside the tensor. A store there is dropped.
enum class ClampMode : std::uint8_t {
    Undefined,      ///< Zero bits.
    Constant,       ///< The layout's constant.
    ClampToEdge,    ///< The nearest element.
    Repeat,         ///< The tensor again.
    RepeatMirrored, ///< Its reflection in the edge element.
};

} // namespace cuberef
