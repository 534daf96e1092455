#pragma once

#include <cuberef/dsl/array.hpp>
#include <cuberef/dsl/control.hpp>
#include <cuberef/layout/coordinates.hpp>

namespace cuberef {
namespace dsl {

template <class T>
std::type_identity<T> item_of(const Array<T>&);
/// The T of `Array<T>` or of a class derived from it.
template <class Base>
using ItemOf = decltype(dsl::item_of(std::declval<Base>()))::type;

/// Any array as just an `Array` or an `ArrayMut`.
template <class T>
Array<T> plain_array(const Array<T>& array) {
    return array;
}
template <class T>
ArrayMut<T> plain_array(const ArrayMut<T>& array) {
    return array;
}
template <class A>
using PlainArray = decltype(dsl::plain_array(std::declval<const A&>()));

/// The reads and writes that slices and views share. `Self` has `operator[]` and `if_in_bounds`.
template <class Self, class T, class Position>
class Accessors {
public:
    using Item = T;
    using Coordinates = Position;

    /// Only the device's `Bounds` protects these two.
    Value<T> read(const Position& position) const { return self()[position]; }
    void write(const Position& position, const Value<T>& value) const { self()[position] = value; }

    /// Not even that protects these two.
    Value<T> read_unchecked(const Position& position) const {
        return cuberef::read_unchecked(self()[position], Site());
    }
    void write_unchecked(const Position& position, const Value<T>& value) const {
        cuberef::write_unchecked(self()[position], Operand<T>(value, Site()));
    }

    /// 0 for a position that is out of bounds at any level. Memory is then not touched.
    Value<T> read_checked(const Position& position) const {
        Var<T> result;
        self().if_in_bounds(position, [&](const Value<T>& element) { result = element; });
        return Value<T>(result);
    }

    void write_checked(const Position& position, const Value<T>& value) const {
        self().if_in_bounds(position, [&]<class R>(R&& element) { std::forward<R>(element) = value; });
    }

private:
    friend Self;
    Accessors() = default;
    const Self& self() const { return static_cast<const Self&>(*this); }
};

} // namespace dsl

/// Consecutive elements of an array. Write it as `Slice<T>` or `SliceMut<T>`.
/// Every element below its length is inside the array, which is what makes the checked accesses safe.
template <class Base, class Address>
class BasicSlice : public dsl::Accessors<BasicSlice<Base, Address>, dsl::ItemOf<Base>, Value<Address>> {
public:
    /// The whole array.
    BasicSlice(const Base& array, dsl::Site site = dsl::Site::current())
        : BasicSlice(array, 0, whole_length(array, site)) {}

    /// A writable slice as a read-only one.
    template <class Writable>
        requires std::is_base_of_v<Base, Writable>
    BasicSlice(const BasicSlice<Writable, Address>& other)
        : BasicSlice(other.base_, other.offset_, other.length_) {}

    /// Element `offset() + index` of the array, whatever the slice's length.
    auto operator[](const dsl::Operand<Address>& index) const {
        return base_[dsl::Index(offset_ + dsl::Side<Address>(Value<Address>(index.handle), index.site),
                                index.site)];
    }

    /// Runs `body(element)` in the units whose index is below the length.
    template <class F>
    void if_in_bounds(const Value<Address>& index, const F& body) const {
        if_(index < length_, [&] { body((*this)[index]); });
    }

    const Value<Address>& offset() const { return offset_; }
    const Value<Address>& len() const { return length_; }

    /// From `start` up to `end`, which is excluded and limited to the length.
    BasicSlice slice(const Value<Address>& start, const Value<Address>& end) const {
        return {base_, offset_ + start, saturating_sub(min(end, length_), start)};
    }

    /// The same bytes as elements of another type. Offset and length are rescaled, rounding down.
    template <class To>
    auto as() const {
        // An array's size in bytes fits the address type, so the product cannot wrap for an element of it.
        static constexpr unsigned from = dsl::type_of<dsl::ItemOf<Base>>.bytes(),
                                  to = dsl::type_of<To>.bytes();
        const auto rescale = [](const Value<Address>& count) { return count * from / to; };
        return BasicSlice<decltype(view<To>(base_)), Address>(view<To>(base_), rescale(offset_),
                                                              rescale(length_));
    }

private:
    template <class, class>
    friend class BasicSlice;

    BasicSlice(const Base& base, const Value<Address>& offset, const Value<Address>& length)
        : base_(base), offset_(offset), length_(length) {}

    static Value<Address> whole_length(const Base& array, dsl::Site site) {
        dsl::require_address(dsl::type_of<Address>.scalar, "`slice<u64>(array, start, end)`", site);
        return cuberef::len<Address>(array, site);
    }

    Base base_;
    Value<Address> offset_;
    Value<Address> length_;
};

template <class T, class Address = u32>
using Slice = BasicSlice<Array<T>, Address>;
template <class T, class Address = u32>
using SliceMut = BasicSlice<ArrayMut<T>, Address>;

/// Part of any array; writable if the array is. In a kernel with u64 addresses, write `slice<u64>(...)`.
template <class Address = u32, class A>
BasicSlice<dsl::PlainArray<A>, Address>
slice(const A& array, const std::type_identity_t<Value<Address>>& start,
      const std::type_identity_t<Value<Address>>& end, dsl::Site site = dsl::Site::current()) {
    return BasicSlice<dsl::PlainArray<A>, Address>(array, site).slice(start, end);
}

// What works on an array works on a slice.

template <class = void, class Base, class Address>
auto slice(const BasicSlice<Base, Address>& whole, const std::type_identity_t<Value<Address>>& start,
           const std::type_identity_t<Value<Address>>& end) {
    return whole.slice(start, end);
}

template <class = void, class Base, class Address>
Value<Address> len(const BasicSlice<Base, Address>& part) {
    return part.len();
}

template <class To, class Base, class Address>
auto view(const BasicSlice<Base, Address>& part) {
    return part.template as<To>();
}

} // namespace cuberef
