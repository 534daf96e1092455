#pragma once

#include <cuberef/layout/host_tensor.hpp>

/// docs/asynchrony.md defines tensor maps. Every list has the outermost axis first.
namespace cuberef {

enum class TensorMapFormat : u8 { Tiled, Im2col, Im2colWide };
enum class Interleave : u8 { None, B16, B32 };
enum class Swizzle : u8 { None, B32, B64, B128, B128Atom32, B128Atom32Flip8, B128Atom64 };

struct TensorMapOptions {
    TensorMapFormat format = TensorMapFormat::Tiled;
    /// For `Tiled`: how far one copy reaches along each axis.
    std::vector<u32> box{};
    /// For the others: how far the pixel box's corners are moved, along each spatial axis or the width alone.
    std::vector<i32> lower{};
    std::vector<i32> upper{};
    /// For the others: the elements of a pixel, and the pixels, that one copy takes.
    u32 channels = 0;
    u32 pixels = 0;
    /// The step along each axis; empty for all ones.
    std::vector<u32> element_strides{};
    Interleave interleave = Interleave::None;
    Swizzle swizzle = Swizzle::None;
    /// Elements outside the tensor load as NaN, not as zero.
    bool nan_fill = false;
};

/// What follows a tensor's metadata in that of a map. Throws `InputError` where the CUDA driver refuses.
std::vector<u64> tensor_map_words(Scalar element, std::span<const u64> shape, std::span<const u64> strides,
                                  const TensorMapOptions& options);

/// The argument for a `TensorMap` or `TensorMapMut`.
class HostTensorMap {
public:
    HostTensorMap(HostTensor tensor, const TensorMapOptions& options);

    /// Valid while this map lives.
    operator Argument() const { return Argument(tensor_).with_metadata(metadata_); }

private:
    HostTensor tensor_;
    std::vector<u64> metadata_;
};

} // namespace cuberef
