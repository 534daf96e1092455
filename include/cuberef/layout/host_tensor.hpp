#pragma once

#include <cuberef/buffer.hpp>

#include <vector>

namespace cuberef {

/// The cheapest layout that visits a tensor's elements in row-major order.
enum class LinearKind : u8 { Plain, Strided, Permuted };

namespace dsl {

/// Where a tensor's metadata keeps what. Each axis has an extent and a stride, and a pair of zeros ends them.
enum MetadataWord : u8 { rank_word, length_word, kind_word, first_axis_word };

} // namespace dsl

/// Memory with a shape: the argument for a `Tensor` or `TensorMut`. Extents and strides count scalars.
class HostTensor {
public:
    using Extents = std::vector<u64>;

    /// Borrows `memory`, or shares it if it is a `Buffer`. Without `strides` it is packed, the last axis
    /// fastest. Throws `InputError` if an element would lie outside the memory.
    template <ElementRange R>
    HostTensor(R&& memory, Extents shape, Extents strides = {})
        : HostTensor(Argument(memory), owner_of<R>(memory), std::move(shape), std::move(strides)) {}

    HostTensor(const RawBuffer& memory, Extents shape, Extents strides = {})
        : HostTensor(Argument(memory), memory, std::move(shape), std::move(strides)) {}

    const Extents& shape() const { return shape_; }
    const Extents& strides() const { return strides_; }
    /// The product of the shape.
    u64 size() const { return metadata_[dsl::length_word]; }
    LinearKind linear_kind() const { return static_cast<LinearKind>(metadata_[dsl::kind_word]); }

    /// The same memory, with axis `axes[d]` as axis d.
    HostTensor permuted(const std::vector<unsigned>& axes) const;
    /// The same memory repeated to fill `shape`, with the last axes aligned. Repeated axes get stride 0.
    HostTensor broadcast_to(const Extents& shape) const;

    /// Valid while this tensor lives.
    operator Argument() const { return memory_.with_metadata(metadata_); }

private:
    HostTensor(Argument memory, RawBuffer owner, Extents shape, Extents strides);

    template <class R>
    static RawBuffer owner_of([[maybe_unused]] const std::remove_reference_t<R>& memory) {
        if constexpr (std::is_same_v<std::remove_cvref_t<R>, Buffer<std::ranges::range_value_t<R>>>) {
            return memory.raw();
        } else {
            static_assert(std::ranges::borrowed_range<R>,
                          "a HostTensor would outlive this temporary: name the memory, or pass a Buffer");
            return {};
        }
    }

    Argument memory_;
    RawBuffer owner_;
    Extents shape_;
    Extents strides_;
    std::vector<u64> metadata_;
};

} // namespace cuberef
