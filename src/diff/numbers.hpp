#pragma once

#include "ir/kernel.hpp"

#include <cuberef/buffer.hpp>

namespace cuberef::differ {

/// A buffer read as real numbers: a complex or packed element is two of them.
class Numbers {
public:
    explicit Numbers(const Argument& buffer)
        : data_(static_cast<const std::byte*>(buffer.data())), element_(buffer.element()) {}

    Scalar type() const { return packing_of(element_) > 1 ? Scalar::E2M1 : component_of(element_); }
    unsigned per_element() const { return is_complex(element_) ? 2 : packing_of(element_); }

    u64 bits(u64 number) const {
        if (packing_of(element_) > 1) return static_cast<u64>(data_[number / 2]) >> (number % 2 * 4) & 15;
        u64 bits = 0;
        std::memcpy(&bits, data_ + number * size_of(type()), size_of(type()));
        return bits;
    }

    /// Exact for every type, 64-bit integers included.
    long double value(u64 number) const {
        if (is_float(type())) return decode_float(type(), bits(number));
        if (is_signed(type())) return ir::sign_extend(type(), bits(number));
        return bits(number);
    }

private:
    const std::byte* data_;
    Scalar element_;
};

} // namespace cuberef::differ
