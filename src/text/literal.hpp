#pragma once

#include "text/tokens.hpp"

namespace cuberef::text {

/// Holds every i64 and u64, and the bound just past them.
using WideInteger = __int128_t;

/// A number as written, before it has met a type.
struct Literal {
    enum class Form : u8 { Integer, Decimal, Infinity, Nan, Bits };

    Form form = Form::Integer;
    bool negative = false;
    /// A suffix, or the type of `true` or `f32::MAX`.
    std::optional<Scalar> type{};
    /// An integer's, stopping somewhere past 2^64; or the bits.
    WideInteger magnitude = 0;
    /// The magnitude as digits and an exponent. With no decimal point, every locale reads it alike.
    std::string scientific{};
    std::string_view text{};
    ir::Location location{};

    bool is_float() const { return form != Form::Integer; }
    WideInteger integer() const { return negative ? -magnitude : magnitude; }
};

/// Takes a literal, with its minus sign, if one comes next.
std::optional<Literal> accept_literal(Tokens& tokens);
Literal expect_literal(Tokens& tokens);

/// The literal in a real type, rounded once; empty if it does not fit.
std::optional<ir::Value> fit(const Literal& literal, Scalar type);
/// The same, but it fails with the reason.
ir::Value expect_fit(const Tokens& tokens, const Literal& literal, Scalar type);

/// Appends the bytes of one literal, or of `c32(re, im)`.
void read_scalar(Tokens& tokens, Scalar type, std::vector<std::byte>& bytes);
/// `[1, 2, 3]`. Lines are listed as their scalars, or as `f32x4(1, 2, 3, 4)`.
std::vector<std::byte> read_list(Tokens& tokens, Type element);

/// A literal with exactly the constant's bits. Without `suffix`, it must meet its type.
std::string spell(ir::Value constant, bool suffix);
/// What `read_scalar` reads as the scalar at `bytes`.
std::string spell_scalar(Scalar type, const std::byte* bytes);

} // namespace cuberef::text
