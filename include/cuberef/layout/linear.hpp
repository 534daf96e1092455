#pragma once

#include <cuberef/layout/layout.hpp>
#include <cuberef/layout/tensor.hpp>

/// Layouts whose position is one number. Each gives an index in lines.
namespace cuberef {
namespace dsl {

template <class Address>
using FlatLayout = ShapedLayout<Value<Address>, Value<Address>>;

} // namespace dsl

/// The position is the index.
template <class Address = u32>
class PlainLayout : public dsl::FlatLayout<Address> {
public:
    explicit PlainLayout(const Value<Address>& length) : dsl::FlatLayout<Address>(length) {}

    Value<Address> to_source_pos(const Value<Address>& position) const { return position; }
};

/// The position and `length` count scalars.
template <class Address = u32>
class SimpleLayout : public dsl::FlatLayout<Address> {
public:
    SimpleLayout(const Value<Address>& length, unsigned lanes)
        : dsl::FlatLayout<Address>(length), lanes_(lanes) {}

    Value<Address> to_source_pos(const Value<Address>& position) const { return position / lanes_; }

private:
    unsigned lanes_;
};

/// Rows of `width` scalars that start `pitch` scalars apart. The position and `length` count lines.
template <class Address = u32>
class StridedLayout : public dsl::FlatLayout<Address> {
public:
    StridedLayout(const Value<Address>& width, const Value<Address>& pitch, const Value<Address>& length,
                  unsigned lanes = 1)
        : dsl::FlatLayout<Address>(length), width_(width), pitch_(pitch), lanes_(lanes) {}

    explicit StridedLayout(const TensorMetadata<Address>& tensor)
        : StridedLayout{max(tensor.shape(tensor.rank() - 1), 1), tensor.stride(tensor.rank() - 2),
                        tensor.len(), tensor.lanes()} {}

    Value<Address> to_source_pos(const Value<Address>& position) const {
        const Value<Address> scalar = position * lanes_;
        return (scalar / width_ * pitch_ + scalar % width_) / lanes_;
    }

private:
    Value<Address> width_;
    Value<Address> pitch_;
    unsigned lanes_;
};

/// A tensor's lines in row-major order, whatever its rank and strides.
template <class Address = u32>
class PermutedLayout : public dsl::FlatLayout<Address> {
public:
    explicit PermutedLayout(const TensorMetadata<Address>& tensor)
        : dsl::FlatLayout<Address>(tensor.len()), tensor_(tensor) {}

    Value<Address> to_source_pos(const Value<Address>& position) const {
        const Value<u32> rank = tensor_.rank();
        Var<Address> rest = position * tensor_.lanes();
        Var<Address> offset;
        for_(range(0, rank), [&](const Value<u32>& done) {
            const Value<u32> axis = rank - 1 - done;
            const Value<Address> extent = tensor_.shape(axis);
            offset += rest % extent * tensor_.stride(axis);
            rest /= extent;
        });
        return offset / tensor_.lanes();
    }

private:
    TensorMetadata<Address> tensor_;
};

/// Whichever of plain, strided and permuted the host chose for the argument. All units take one branch.
template <class Address = u32>
class LinearLayout : public dsl::FlatLayout<Address> {
public:
    explicit LinearLayout(const TensorMetadata<Address>& tensor)
        : dsl::FlatLayout<Address>(tensor.len()), tensor_(tensor) {}

    Value<Address> to_source_pos(const Value<Address>& position) const {
        Var<Address> index = position;
        if_(tensor_.has_linear_kind(LinearKind::Strided), [&] {
            index = StridedLayout<Address>(tensor_).to_source_pos(position);
        }).else_if_(tensor_.has_linear_kind(LinearKind::Permuted), [&] {
            index = PermutedLayout<Address>(tensor_).to_source_pos(position);
        });
        return Value<Address>(index);
    }

private:
    TensorMetadata<Address> tensor_;
};

} // namespace cuberef
