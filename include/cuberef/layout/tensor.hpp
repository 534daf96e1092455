#pragma once

#include <cuberef/dsl/kernel.hpp>
#include <cuberef/layout/host_tensor.hpp>
#include <cuberef/layout/slice.hpp>

namespace cuberef {
namespace dsl {

/// The buffer that follows the tensor parameter `tensor`.
Handle metadata_of(const Handle& tensor, Scalar address);
/// Has the launch refuse an argument for `tensor` that lacks `rank` axes, unless that is 0, or splits lines.
void require_of_tensor(const Handle& tensor, u32 rank, ir::LineUse line_use, Site site = Site());

} // namespace dsl

/// What a kernel knows of a tensor besides its elements. An axis past the rank has extent and stride 0.
template <class Address>
class TensorMetadata {
public:
    explicit TensorMetadata(const dsl::Handle& tensor)
        : words_(dsl::metadata_of(tensor, dsl::type_of<Address>.scalar)), lanes_(tensor.type.lanes) {
        dsl::require<dsl::AddressType<Address>, dsl::Misuse::Address, Address>();
    }

    Value<u32> rank() const { return cast<u32>(words_[u32{dsl::rank_word}]); }
    /// These two count scalars, also in a tensor of lines.
    Value<Address> shape(const Value<u32>& axis) const { return axis_word(axis, 0); }
    Value<Address> stride(const Value<u32>& axis) const { return axis_word(axis, 1); }
    /// The product of the shape, in lines.
    Value<Address> len() const { return cast<Address>(words_[u32{dsl::length_word}]) / lanes_; }

    /// Where along `axis` the scalar at `offset` in the buffer lies; 0 on a broadcast axis.
    Value<Address> coordinate(const Value<Address>& offset, const Value<u32>& axis) const {
        const Value<Address> step = stride(axis);
        return select(step == 0, 0, offset / step % shape(axis));
    }

    Value<bool> has_linear_kind(LinearKind kind) const {
        return words_[u32{dsl::kind_word}] == static_cast<u32>(kind);
    }
    unsigned lanes() const { return lanes_; }

private:
    Value<Address> axis_word(const Value<u32>& axis, u32 which) const {
        return cast<Address>(words_[min(axis, rank()) * 2 + (u32{dsl::first_axis_word} + which)]);
    }

    Array<u64> words_;
    unsigned lanes_;
};

/// A buffer parameter with a shape. Write it as `Tensor<T>` or `TensorMut<T>`. Its `[]` ignores the strides.
template <class Base, class Address>
class BasicTensor : public Base, public TensorMetadata<Address> {
public:
    explicit BasicTensor(const dsl::Handle& parameter)
        : Base(parameter), TensorMetadata<Address>(parameter) {}

    /// A writable tensor as a read-only one.
    template <class Writable>
        requires std::is_base_of_v<Base, Writable>
    BasicTensor(const BasicTensor<Writable, Address>& other) : Base(other), TensorMetadata<Address>(other) {}

    /// How many lines the memory holds. Padding makes it more than `len`, and broadcasting less.
    Value<Address> buffer_len() const { return cuberef::len<Address>(static_cast<const Base&>(*this)); }
};

template <class T, class Address = u32>
using Tensor = BasicTensor<Array<T>, Address>;
template <class T, class Address = u32>
using TensorMut = BasicTensor<ArrayMut<T>, Address>;

template <class = void, class Base, class Address>
Value<Address> len(const BasicTensor<Base, Address>& tensor) {
    return tensor.len();
}

template <class Base, class Address>
struct dsl::ParameterTraits<BasicTensor<Base, Address>> {
    static constexpr bool valid = true;
    static Parameter describe() {
        Parameter parameter = ParameterTraits<Base>::describe();
        parameter.has_metadata = true;
        return parameter;
    }
};

} // namespace cuberef
