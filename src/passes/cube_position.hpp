#pragma once

#include "ir/term.hpp"

namespace cuberef::passes {

/// `CUBE_POS` in any unsigned type, from the builtins that the engines have.
inline ir::Term flat_cube_position(ir::Builder& builder, Scalar type) {
    using enum ir::Builtin;
    const auto get = [&](ir::Builtin builtin) {
        return ir::Term(builder, builder.builtin(builtin)).cast(type);
    };
    const ir::Term row = get(CubePosZ) * get(CubeCountY) + get(CubePosY);
    return row * get(CubeCountX) + get(CubePosX);
}

} // namespace cuberef::passes
