#pragma once

#include "ir/builder.hpp"

/// The matrix ops. Fragments, memories and layouts among the operands are constant numbers.
///
///     op                      target     operands
///     CmmaFill                fragment   value
///     CmmaCast                result     source fragment
///     CmmaMap                 result     source fragment; its region takes a u32 row and column and the
///                                        source's element, and yields the result's
///     CmmaLoad, CmmaStore     fragment   memory, index, stride, layout
///                                        or memory, index, tensor layout, tensor view
///     CmmaExecute             D          A, B, C
///     Mma, MmaSaturating                 the unit's entries of A, B and C, as lines; gives those of D
///     MmaScaled                          the same, then its scales for A and B
///     LoadMatrix...           memory     index, number of tiles; gives a line
///     StoreMatrix...          memory     index, line
///
/// An index counts in the op's type.
namespace cuberef::ir {

/// The plane that the lane maps of manual mma and of tiles are for.
inline constexpr u32 mma_plane = 32;

/// Indexed by `MatrixRole`, `MatrixLayout` and `MatrixScope`.
inline constexpr auto role_names = std::to_array<std::string_view>({"A", "B", "Accumulator"});
inline constexpr auto layout_names = std::to_array<std::string_view>({"row_major", "col_major"});
inline constexpr auto scope_names = std::to_array<std::string_view>({"Plane", "Cube"});

constexpr bool is_matrix_op(Opcode code) {
    return info(code).signature == Signature::Matrix;
}
constexpr bool is_cmma(Opcode code) {
    return code >= Opcode::CmmaFill && code <= Opcode::CmmaExecute;
}
constexpr bool is_mma(Opcode code) {
    return code >= Opcode::Mma && code <= Opcode::MmaScaled;
}

/// The shape and element types of D = A * B + C.
struct Product {
    MatrixShape shape;
    Scalar a, b, accumulator;
};

/// Only for `CmmaExecute`, or an op that `is_mma`.
Product product_of(const Kernel& kernel, const Op& op);

/// Returns the fragment's number.
u32 add_fragment(Builder& builder, Fragment fragment);

struct MatrixPosition {
    Value row, column;
};

/// Where entry `entry` of unit `unit` lies in a manual mma's matrix of `element`. Both are u32.
MatrixPosition mma_position(Builder& builder, MatrixRole role, Scalar element, Value unit, Value entry);

/// As `result_types`, for a matrix op with the right number of operands.
Types matrix_result_types(const Kernel& kernel, const Op& op);

} // namespace cuberef::ir
