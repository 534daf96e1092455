#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace cuberef {

/// An element type.
enum class Scalar : std::uint8_t {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
    E4M3,
    E5M2,
    Flex32,
    TF32,
    E2M3,
    E3M2,
    E2M1,
    E2M1x2,
    UE8M0,
    C32,
    C64,
};

/// Families of element types, as bits, so that an op can name the set that it accepts.
namespace family {
inline constexpr unsigned boolean = 1, signed_int = 2, unsigned_int = 4;
inline constexpr unsigned floating = 8;   ///< Floats with arithmetic.
inline constexpr unsigned minifloat = 16; ///< Floats for storage and conversion only.
inline constexpr unsigned complex = 32;
inline constexpr unsigned packed = 64; ///< Two minifloats in a byte.
inline constexpr unsigned integer = signed_int | unsigned_int;
inline constexpr unsigned real = integer | floating;
inline constexpr unsigned any = boolean | real | minifloat | complex | packed;
} // namespace family

struct ScalarInfo {
    std::string_view name;
    unsigned bytes;
    unsigned family;
};

/// Indexed by `Scalar`.
inline constexpr std::array<ScalarInfo, 24> scalar_table{{
    {"bool", 1, family::boolean},     {"i8", 1, family::signed_int},    {"i16", 2, family::signed_int},
    {"i32", 4, family::signed_int},   {"i64", 8, family::signed_int},   {"u8", 1, family::unsigned_int},
    {"u16", 2, family::unsigned_int}, {"u32", 4, family::unsigned_int}, {"u64", 8, family::unsigned_int},
    {"f16", 2, family::floating},     {"bf16", 2, family::floating},    {"f32", 4, family::floating},
    {"f64", 8, family::floating},     {"e4m3", 1, family::minifloat},   {"e5m2", 1, family::minifloat},
    {"flex32", 4, family::floating},  {"tf32", 4, family::floating},    {"e2m3", 1, family::minifloat},
    {"e3m2", 1, family::minifloat},   {"e2m1", 1, family::minifloat},   {"e2m1x2", 1, family::packed},
    {"ue8m0", 1, family::minifloat},  {"c32", 8, family::complex},      {"c64", 16, family::complex},
}};

constexpr const ScalarInfo& info(Scalar scalar) {
    return scalar_table[static_cast<std::size_t>(scalar)];
}
constexpr unsigned size_of(Scalar scalar) {
    return info(scalar).bytes;
}
constexpr unsigned bit_width(Scalar scalar) {
    return scalar == Scalar::Bool ? 1 : 8 * size_of(scalar);
}
constexpr bool is_in(Scalar scalar, unsigned families) {
    return (info(scalar).family & families) != 0;
}
constexpr bool is_integer(Scalar scalar) {
    return is_in(scalar, family::integer);
}
constexpr bool is_signed(Scalar scalar) {
    return is_in(scalar, family::signed_int);
}
constexpr bool is_float(Scalar scalar) {
    return is_in(scalar, family::floating | family::minifloat);
}
constexpr bool is_complex(Scalar scalar) {
    return is_in(scalar, family::complex);
}

/// It is stored and computed as f32.
constexpr bool is_f32_alias(Scalar scalar) {
    return scalar == Scalar::Flex32 || scalar == Scalar::TF32;
}
/// How many numbers one scalar holds.
constexpr unsigned packing_of(Scalar scalar) {
    return is_in(scalar, family::packed) ? 2 : 1;
}

/// The unsigned integer of 1, 2, 4 or 8 bytes.
constexpr Scalar unsigned_of_size(unsigned bytes) {
    if (bytes <= 2) return bytes == 1 ? Scalar::U8 : Scalar::U16;
    return bytes == 4 ? Scalar::U32 : Scalar::U64;
}

/// The type of a complex number's parts; any other type is its own.
constexpr Scalar component_of(Scalar scalar) {
    if (!is_complex(scalar)) return scalar;
    return scalar == Scalar::C32 ? Scalar::F32 : Scalar::F64;
}

inline constexpr unsigned max_line_lanes = 64;

/// A scalar, or a line of them that belongs to one unit. A line of one lane is the scalar.
struct Type {
    Scalar scalar = Scalar::U32;
    std::uint8_t lanes = 1;

    constexpr Type() = default;
    constexpr Type(Scalar element, unsigned count = 1)
        : scalar(element), lanes(static_cast<std::uint8_t>(count)) {}

    constexpr bool is_line() const { return lanes > 1; }
    constexpr unsigned bytes() const { return size_of(scalar) * lanes; }
    constexpr Type with(Scalar element) const { return {element, lanes}; }
    friend constexpr bool operator==(Type, Type) = default;
};

/// What converting each number of `from` gives. A lone number fills a packed scalar.
constexpr Type converted(Type from, Scalar to) {
    return {to, (from.lanes * packing_of(from.scalar) + packing_of(to) - 1) / packing_of(to)};
}

/// The spelling in `.cube`: "f32", "u8x4".
std::string to_string(Type type);
std::optional<Type> parse_type(std::string_view text);

/// The bits of `value` in a float type, rounded once to nearest even. Minifloats saturate.
/// ue8m0 rounds up instead, and tf32 keeps all the bits of an f32.
std::uint64_t encode_float(Scalar type, double value);
/// The exact value of a float's bits.
double decode_float(Scalar type, std::uint64_t bits);

/// Host storage for a float type that C++ lacks.
template <Scalar Format, class Bits>
struct StoredFloat {
    Bits bits = 0;

    constexpr StoredFloat() = default;
    explicit StoredFloat(double value) : bits(static_cast<Bits>(encode_float(Format, value))) {}
    explicit operator double() const { return decode_float(Format, bits); }
    explicit operator float() const { return static_cast<float>(decode_float(Format, bits)); }
};

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f16 = StoredFloat<Scalar::F16, u16>;
using bf16 = StoredFloat<Scalar::BF16, u16>;
using f32 = float;
using f64 = double;
using e4m3 = StoredFloat<Scalar::E4M3, u8>;
using e5m2 = StoredFloat<Scalar::E5M2, u8>;
using flex32 = StoredFloat<Scalar::Flex32, u32>;
using tf32 = StoredFloat<Scalar::TF32, u32>;
using e2m3 = StoredFloat<Scalar::E2M3, u8>;
using e3m2 = StoredFloat<Scalar::E3M2, u8>;
using e2m1 = StoredFloat<Scalar::E2M1, u8>;
using ue8m0 = StoredFloat<Scalar::UE8M0, u8>;
using c32 = std::complex<float>;
using c64 = std::complex<double>;

/// Two `e2m1`, the first in the low four bits.
struct e2m1x2 { // NOLINT(readability-identifier-naming): spelled like the other element types
    u8 bits = 0;

    constexpr e2m1x2() = default;
    constexpr e2m1x2(e2m1 first, e2m1 second) : bits(static_cast<u8>((first.bits & 15) | second.bits << 4)) {}
};

namespace detail {
template <class T, class... Candidates>
constexpr std::size_t position_among() {
    std::size_t position = 0;
    (void)((std::is_same_v<T, Candidates> || (++position, false)) || ...);
    return position;
}

template <class T>
inline constexpr std::size_t scalar_index =
    position_among<std::remove_cv_t<T>, bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, e4m3,
                   e5m2, flex32, tf32, e2m3, e3m2, e2m1, e2m1x2, ue8m0, c32, c64>();
} // namespace detail

/// A C++ type that stands for an element type.
template <class T>
concept Element = detail::scalar_index<T> < scalar_table.size();

template <Element T>
inline constexpr Scalar scalar_of = static_cast<Scalar>(detail::scalar_index<T>);

/// Extents along x, y and z: of a cube in units, or of a launch in cubes.
struct Dim3 {
    u32 x = 1, y = 1, z = 1;

    constexpr Dim3(u32 along_x = 1, u32 along_y = 1, u32 along_z = 1) : x(along_x), y(along_y), z(along_z) {}
    constexpr u32 operator[](unsigned axis) const { return std::array{x, y, z}[axis]; }
    /// Wraps past 2^64; a launch refuses such counts.
    constexpr u64 volume() const { return u64{x} * y * z; }
    friend constexpr bool operator==(Dim3, Dim3) = default;
};

} // namespace cuberef
