#pragma once

#include <cuberef/ops.hpp>

#include <span>

/// What the parser and the printer must agree on.
namespace cuberef::text {

/// Rust's, loosest first.
enum class Precedence : u8 {
    Either,
    Both,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Unary,
    Atom,
};

constexpr Precedence tighter(Precedence precedence) {
    return static_cast<Precedence>(static_cast<u8>(precedence) + 1);
}

/// Empty for anything but a binary operator or `as`.
std::optional<Precedence> infix_precedence(std::string_view spelling);

std::optional<ir::Opcode> find_operator(std::string_view spelling, unsigned arity);
std::optional<ir::Opcode> find_function(std::string_view name);
std::optional<ir::Builtin> find_builtin(std::string_view name);
bool is_function(ir::Opcode code);

/// The operands from `first` up to `last` have one element type, so a literal among them takes it.
struct OperandRange {
    std::size_t first, last;
    bool holds(std::size_t i) const { return first <= i && i < last; }
};
OperandRange like_typed_operands(ir::Opcode code, std::size_t count);

bool is_keyword(std::string_view word);
constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// "; did you mean `x`?" for the candidate nearest to `word`, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates);

} // namespace cuberef::text
