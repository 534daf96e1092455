#include "text/literal.hpp"

#include "ir/float_environment.hpp"
#include "ir/float_format.hpp"
#include "text/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>

namespace cuberef::text {
namespace {

using Form = Literal::Form;

constexpr WideInteger too_large = WideInteger{1} << 100;

WideInteger smallest(Scalar type) {
    return is_signed(type) ? -(WideInteger{1} << (bit_width(type) - 1)) : 0;
}
WideInteger largest(Scalar type) {
    return smallest(type) + ir::value_mask(type);
}

/// Takes the digits of `base` from the front of `rest`, and adds them to `kept`.
std::size_t take_digits(std::string_view& rest, unsigned base, std::string& kept) {
    const std::size_t before = kept.size();
    const std::string_view digits =
        std::string_view("0123456789abcdefABCDEF").substr(0, base == 16 ? 22 : base);
    for (; !rest.empty() && (rest[0] == '_' || digits.contains(rest[0])); rest.remove_prefix(1))
        if (rest[0] != '_') kept += rest[0];
    return kept.size() - before;
}

WideInteger value_of(std::string_view digits, unsigned base) {
    WideInteger value = 0;
    for (const char c : digits)
        value = std::min(too_large, value * base + (is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10));
    return value;
}

unsigned take_base(std::string_view& rest) {
    if (rest.size() < 3 || rest[0] != '0' || rest == "0bf16") return 10;
    const std::size_t prefix = std::string_view("xob").find(rest[1]);
    if (prefix == std::string_view::npos) return 10;
    rest.remove_prefix(2);
    return std::array{16U, 8U, 2U}[prefix];
}

bool read_number(std::string_view rest, Literal& literal) {
    const auto take = [&](std::string_view choices) {
        const bool found = !rest.empty() && choices.contains(rest[0]);
        if (found) rest.remove_prefix(1);
        return found;
    };
    const unsigned base = take_base(rest);
    std::string digits;
    if (take_digits(rest, base, digits) == 0) return false;
    literal.magnitude = value_of(digits, base);

    i64 exponent = 0;
    if (base != 10) {
        if (literal.magnitude > ~u64{0} + WideInteger{1}) return false;
        digits = fmt::format("{}", literal.magnitude);
    } else {
        if (take(".")) {
            literal.form = Form::Decimal;
            exponent = -static_cast<i64>(take_digits(rest, 10, digits));
        }
        if (!parse_type(rest) && take("eE")) {
            literal.form = Form::Decimal;
            const i64 sign = rest.starts_with('-') ? -1 : 1;
            take("+-");
            std::string power;
            if (take_digits(rest, 10, power) == 0) return false;
            exponent += sign * static_cast<i64>(std::min(value_of(power, 10), WideInteger{1} << 40));
        }
    }
    literal.scientific = fmt::format("{}e{}", digits, exponent);
    if (rest.empty()) return true;
    const std::optional<Type> suffix = parse_type(rest);
    if (!suffix || suffix->is_line() || is_in(suffix->scalar, family::boolean | family::complex))
        return false;
    literal.type = suffix->scalar;
    return true;
}

std::optional<u64> named_bits(Scalar type, std::string_view name) {
    if (is_integer(type)) {
        if (name != "MIN" && name != "MAX") return std::nullopt;
        return static_cast<u64>(name == "MIN" ? smallest(type) : largest(type));
    }
    if (!is_float(type)) return std::nullopt;
    const ir::FloatFormat format = ir::float_format(type);
    if (name == "MAX") return format.largest();
    if (name == "MIN") return type == Scalar::UE8M0 ? 0 : format.sign_bit() | format.largest();
    if (name == "NAN" && format.has_nan) return format.canonical_nan();
    if (name == "INFINITY" && format.has_infinity) return format.infinity();
    if (name == "NEG_INFINITY" && format.has_infinity) return format.sign_bit() | format.infinity();
    return std::nullopt;
}

/// What follows `T::`.
u64 read_associated(Tokens& tokens, Type type) {
    const Token& name = tokens.expect_name();
    if (name.text == "from_bits" && (is_float(type.scalar) || packing_of(type.scalar) > 1) &&
        !type.is_line()) {
        tokens.expect("(");
        if (tokens.peek().kind != Token::Kind::Number)
            tokens.fail(tokens.peek().location, "`from_bits` takes a number; for a value, use `reinterpret`");
        const u64 bits = expect_fit(tokens, expect_literal(tokens), unsigned_of_size(type.bytes())).bits();
        tokens.expect(")");
        return bits;
    }
    const std::optional<u64> bits = named_bits(type.scalar, name.text);
    if (!bits || type.is_line())
        tokens.fail(name.location, fmt::format("{} has no constant {}", to_string(type), cite(name.text)));
    return *bits;
}

/// The double nearest to `scientific`; for a narrower type, one that rounds as the exact number does.
double magnitude_for(Scalar type, const std::string& scientific) {
    const ir::DefaultFloatEnvironment environment;
    const auto rounded = [&](int mode) {
        const int before = std::fegetround();
        std::fesetround(mode);
        const double value = std::strtod(scientific.c_str(), nullptr);
        std::fesetround(before);
        return std::bit_cast<u64>(value);
    };
    if (type == Scalar::F64) return std::bit_cast<double>(rounded(FE_TONEAREST));
    const u64 below = rounded(FE_DOWNWARD);
    return std::bit_cast<double>(below == rounded(FE_UPWARD) ? below : below | 1);
}

std::optional<u64> float_magnitude(const Literal& literal, Scalar type) {
    if (literal.form == Form::Nan) return named_bits(type, "NAN");
    if (literal.form == Form::Infinity) return named_bits(type, "INFINITY");
    double value = magnitude_for(type, literal.scientific);
    if (type == Scalar::UE8M0) {
        // By way of f32, so that the shortest digits of a power of two do not round up to the next.
        value = decode_float(Scalar::F32, encode_float(Scalar::F32, value));
        if (value == 0 || literal.negative) return std::nullopt;
    }
    // Halving keeps a type that saturates from hiding the overflow.
    const double top = decode_float(type, ir::float_format(type).largest());
    if (encode_float(type, value / 2) > encode_float(type, top / 2)) return std::nullopt;
    return encode_float(type, value);
}

/// The fewest digits that read back as the same finite value.
std::string shortest_decimal(Scalar type, u64 bits) {
    const ir::DefaultFloatEnvironment environment;
    const double value = decode_float(type, bits);
    std::string text =
        type == Scalar::F64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
    if (size_of(type) == 2 && value != std::trunc(value)) {
        for (int digits = 1;; ++digits) {
            text = fmt::format("{:.{}g}", std::abs(value), digits);
            Literal literal;
            read_number(text, literal);
            if (float_magnitude(literal, type) == (bits & ir::float_format(type).canonical_nan())) break;
        }
        if (value < 0) text.insert(0, "-");
    }
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

} // namespace

std::optional<Literal> accept_literal(Tokens& tokens) {
    const Token& first = tokens.peek();
    Literal literal{.negative = first.text == "-", .location = first.location};
    const Token& token = tokens.peek(literal.negative ? 1 : 0);
    const auto take = [&] {
        tokens.accept("-");
        tokens.next();
    };
    if (token.kind == Token::Kind::Number) {
        take();
        if (!read_number(token.text, literal))
            tokens.fail(token.location, cite(token.text) + " is not a number");
    } else if (token.text == "inf" || token.text == "nan" || token.text == "NaN") {
        take();
        literal.form = token.text == "inf" ? Form::Infinity : Form::Nan;
    } else if (first.text == "true" || first.text == "false") {
        take();
        literal.form = Form::Bits;
        literal.type = Scalar::Bool;
        literal.magnitude = first.text == "true" ? 1 : 0;
    } else if (tokens.at("::", 1) && parse_type(first.text)) {
        const Type type = tokens.expect_type();
        tokens.next();
        literal.form = Form::Bits;
        literal.type = type.scalar;
        literal.magnitude = read_associated(tokens, type);
    } else {
        return std::nullopt;
    }
    literal.text = tokens.text_since(first);
    return literal;
}

Literal expect_literal(Tokens& tokens) {
    if (!tokens.at("-", 1)) tokens.accept("+");
    std::optional<Literal> literal = accept_literal(tokens);
    if (!literal) tokens.fail_expecting("a number");
    return std::move(*literal);
}

std::optional<ir::Value> fit(const Literal& literal, Scalar type) {
    if (literal.type && literal.type != type) return std::nullopt;
    if (literal.form == Form::Bits) return ir::constant(type, static_cast<u64>(literal.magnitude));
    if (is_float(type)) {
        const std::optional<u64> bits = float_magnitude(literal, type);
        if (!bits) return std::nullopt;
        return ir::constant(type, *bits | (literal.negative ? ir::float_format(type).sign_bit() : 0));
    }
    if (!is_in(type, family::integer | family::packed) || literal.is_float() ||
        literal.integer() < smallest(type) || literal.integer() > largest(type))
        return std::nullopt;
    return ir::constant(type, static_cast<u64>(literal.integer()));
}

ir::Value expect_fit(const Tokens& tokens, const Literal& literal, Scalar type) {
    if (const std::optional<ir::Value> value = fit(literal, type)) return *value;
    const std::string cited = cite(literal.text);
    const std::string_view text = std::string_view(cited).substr(1, cited.size() - 2);
    const std::string wanted = to_string(type);
    if (literal.type && literal.type != type)
        tokens.fail(literal.location,
                    fmt::format("{} is {}, not {}", text, to_string(*literal.type), wanted));
    if (type == Scalar::Bool)
        tokens.fail(literal.location, fmt::format("{} is a number, not bool; write `true` or `false`", text));
    if (packing_of(type) > 1)
        tokens.fail(literal.location,
                    fmt::format("{} is written as its byte, such as 0x21, not {}", wanted, text));
    if (literal.is_float() && is_integer(type))
        tokens.fail(literal.location, fmt::format("{} is a float, not {}", text, wanted));
    tokens.fail(literal.location, fmt::format("{} does not fit {}", text, wanted));
}

void read_scalar(Tokens& tokens, Scalar type, std::vector<std::byte>& bytes) {
    const Scalar part = component_of(type);
    const auto append = [&](u64 bits) {
        const auto all = std::bit_cast<std::array<std::byte, sizeof bits>>(bits);
        bytes.insert(bytes.end(), all.begin(), all.begin() + size_of(part));
    };
    const bool paired = is_complex(type) && tokens.accept(info(type).name);
    if (paired) tokens.expect("(");
    append(expect_fit(tokens, expect_literal(tokens), part).bits());
    if (paired) {
        tokens.expect(",");
        append(expect_fit(tokens, expect_literal(tokens), part).bits());
        tokens.accept(",");
        tokens.expect(")");
    } else if (is_complex(type)) {
        append(0);
    }
}

std::vector<std::byte> read_list(Tokens& tokens, Type element) {
    const std::string line = to_string(element);
    std::vector<std::byte> bytes;
    const auto scalar = [&] { read_scalar(tokens, element.scalar, bytes); };
    tokens.expect("[");
    tokens.list("]", [&] {
        if (!element.is_line() || !tokens.at(line)) return scalar();
        const ir::Location start = tokens.next().location;
        const std::size_t before = bytes.size();
        tokens.expect("(");
        tokens.list(")", scalar);
        if (bytes.size() - before != element.bytes())
            tokens.fail(start, fmt::format("{} in a list takes {} lanes", line, element.lanes));
    });
    return bytes;
}

std::string spell(ir::Value constant, bool suffix) {
    const Scalar type = constant.scalar();
    const u64 bits = constant.bits();
    if (type == Scalar::Bool) return bits != 0 ? "true" : "false";
    const std::string_view name = info(type).name;
    const std::string tail =
        suffix ? fmt::format("{}{}", size_of(type) == 1 && is_float(type) ? "_" : "", name) : "";
    if (is_signed(type)) return fmt::format("{}{}", ir::sign_extend(type, bits), tail);
    if (is_integer(type)) return fmt::format("{}{}", bits, tail);
    if (packing_of(type) > 1)
        return fmt::format(fmt::runtime(suffix ? "{1}::from_bits(0x{0:02X})" : "0x{0:02X}"), bits, name);
    const bool has_spare_bits = bits / 2 >= ir::float_format(type).sign_bit();
    if (std::isfinite(decode_float(type, bits)) && !has_spare_bits)
        return shortest_decimal(type, bits) + tail;
    for (const std::string_view special : {"NAN", "INFINITY", "NEG_INFINITY"})
        if (named_bits(type, special) == bits) return fmt::format("{}::{}", name, special);
    return fmt::format("{}::from_bits(0x{:X})", name, bits);
}

std::string spell_scalar(Scalar type, const std::byte* bytes) {
    const Scalar part = component_of(type);
    if (is_complex(type))
        return fmt::format("{}({}, {})", info(type).name, spell_scalar(part, bytes),
                           spell_scalar(part, bytes + size_of(part)));
    u64 bits = 0;
    std::memcpy(&bits, bytes, size_of(type));
    return spell(type == Scalar::Bool ? ir::boolean(bits != 0) : ir::constant(type, bits), false);
}

} // namespace cuberef::text
