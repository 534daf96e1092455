#pragma once

#include <cuberef/dsl/variable.hpp>

namespace cuberef {

/// A read-only view of an array. As a kernel's parameter, it is a buffer. T is an element type or a `Line`.
template <class T>
class Array {
public:
    explicit Array(const dsl::Handle& handle) : handle_(handle) { handle_.type = dsl::type_of<T>; }
    Array(const Array&) = default;
    /// Which array a name means cannot depend on the path that a unit takes.
    Array& operator=(const Array&) = delete;

    Reference<T, dsl::ReadOnly> operator[](const dsl::Index& index) const { return at<dsl::ReadOnly>(index); }
    const dsl::Handle& handle() const { return handle_; }

protected:
    template <class Access>
    Reference<T, Access> at(const dsl::Index& index) const {
        return Reference<T, Access>(dsl::locate(handle_, index.handle, index.site));
    }

private:
    dsl::Handle handle_;
};

/// A view that can also be written. As a kernel's parameter, it is a `mut` buffer.
template <class T>
class ArrayMut : public Array<T> {
public:
    using Array<T>::Array;

    Reference<T, dsl::Shareable> operator[](const dsl::Index& index) const {
        return this->template at<dsl::Shareable>(index);
    }
};

struct Alignment {
    u32 bytes;
};

/// One array for each cube. `name` is for messages and listings.
template <class T>
class SharedArray : public ArrayMut<T> {
public:
    explicit SharedArray(u64 length, std::string_view name = {}, dsl::Site site = dsl::Site::current())
        : ArrayMut<T>(dsl::declare_shared(dsl::type_of<T>, length, 0, name, site)) {}
    SharedArray(u64 length, Alignment alignment, std::string_view name = {},
                dsl::Site site = dsl::Site::current())
        : ArrayMut<T>(dsl::declare_shared(dsl::type_of<T>, length, alignment.bytes, name, site)) {}
    SharedArray(SharedArray&&) noexcept = default;
    SharedArray(const SharedArray& other) : ArrayMut<T>(other) {
        dsl::refuse<dsl::Misuse::CopyArray, SharedArray>();
    }

    /// Ends its life, so that arrays first used later take its place under the limit of shared memory.
    void free(dsl::Site site = dsl::Site::current()) const { dsl::free_shared(this->handle(), site); }
};

/// One array for each unit.
template <class T>
class LocalArray : public ArrayMut<T> {
public:
    explicit LocalArray(u64 length, std::string_view name = {}, dsl::Site site = dsl::Site::current())
        : ArrayMut<T>(dsl::declare_local(dsl::type_of<T>, length, name, site)) {}
    LocalArray(LocalArray&&) noexcept = default;
    LocalArray(const LocalArray& other) : ArrayMut<T>(other) {
        dsl::refuse<dsl::Misuse::CopyArray, LocalArray>();
    }

    Reference<T, dsl::Private> operator[](const dsl::Index& index) const {
        return this->template at<dsl::Private>(index);
    }
};

/// A table that is part of the kernel. It copies `scalars`, which fill its lines in order.
template <class T>
class ConstantArray : public Array<T> {
public:
    explicit ConstantArray(std::span<const dsl::LaneOf<T>> scalars, std::string_view name = {},
                           dsl::Site site = dsl::Site::current())
        : Array<T>(dsl::declare_constants(dsl::type_of<T>, std::as_bytes(scalars), name, site)) {}

    ConstantArray(std::initializer_list<dsl::LaneOf<T>> scalars, std::string_view name = {},
                  dsl::Site site = dsl::Site::current())
        : ConstantArray(std::span(scalars), name, site) {}
};

/// How many whole elements the array has. In a kernel with u64 addresses, write `len<u64>(x)`.
template <class Address = u32, class T>
Value<Address> len(const Array<T>& array, dsl::Site site = dsl::Site::current()) {
    dsl::require<dsl::AddressType<Address>, dsl::Misuse::Address, Address>();
    return Value<Address>(dsl::length(array.handle(), dsl::type_of<Address>.scalar, site));
}

/// These two take an element, as in `read_unchecked(x[i])`, that `Bounds::Clamp` and `Validate` then ignore.
template <class T, class Access>
Value<T> read_unchecked(const Reference<T, Access>& element, dsl::Site site = dsl::Site::current()) {
    return Value<T>(dsl::access_unchecked(element.place(), nullptr, site));
}

template <class T, class Access>
void write_unchecked(const Reference<T, Access>& element,
                     const std::type_identity_t<dsl::Operand<T>>& value) {
    dsl::require<!std::is_same_v<Access, dsl::ReadOnly>, dsl::Misuse::AssignReadOnly, T>();
    dsl::access_unchecked(element.place(), &value.handle, value.site);
}

/// The same bytes as elements of another type.
template <class To, class T>
Array<To> view(const Array<T>& array) {
    return Array<To>(array.handle());
}

template <class To, class T>
ArrayMut<To> view(const ArrayMut<T>& array) {
    return ArrayMut<To>(array.handle());
}

} // namespace cuberef
