#pragma once

#include "ir/builder.hpp"

/// Tensor layouts and views for matrix loads and stores. Both are ordinary lines of u32, so what is constant
/// in them folds away. A layout holds each axis's extent, then each stride, offset and span, then the clamp
/// mode and its constant. A view is a permutation of the axes.
namespace cuberef::ir {

inline constexpr unsigned most_tensor_axes = 5;

/// Numbered as `cuberef::ClampMode`.
inline constexpr auto clamp_names =
    std::to_array<std::string_view>({"undefined", "constant", "clamp_to_edge", "repeat", "repeat_mirrored"});

/// 0 for a type that is no layout's.
constexpr unsigned tensor_rank(Type layout) {
    const unsigned rank = layout.lanes / 4;
    return layout.scalar == Scalar::U32 && layout.lanes % 4 == 2 && rank <= most_tensor_axes ? rank : 0;
}

/// Without `strides`, the tensor is packed in row-major order.
Value tensor_layout(Builder& builder, Value shape, std::optional<Value> strides, u32 clamp_mode, Value fill);
Value tensor_slice(Builder& builder, Value layout, Value offsets, Value spans);
Value tensor_view(Builder& builder, const std::vector<u64>& order);
/// The view that changes nothing.
Value plain_view(Builder& builder, Value layout);

struct TensorElement {
    /// A u64, in elements.
    Value offset;
    /// It lies in the tensor, so it may be stored.
    Value inside;
    /// That, or clamping has moved it there. Otherwise it loads as `fill`.
    Value readable;
    Value fill;
};

/// Where a matrix's element lies, given its `position` in row-major order.
TensorElement tensor_element(Builder& builder, Value layout, Value view, Value position);

} // namespace cuberef::ir
