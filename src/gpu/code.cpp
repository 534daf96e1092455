#include "gpu/code.hpp"

#include "gpu/library.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

namespace cuberef::gpu {
namespace {

std::string within(const Code& code, Level loosest) {
    return code.level <= loosest ? code.text : "(" + code.text + ")";
}

Level level_of(std::string_view symbol) {
    if (symbol == "*" || symbol == "/" || symbol == "%") return Level::Product;
    if (symbol == "+" || symbol == "-") return Level::Sum;
    if (symbol == "<<" || symbol == ">>") return Level::Shift;
    if (symbol == "&" || symbol == "|" || symbol == "^") return Level::Bits;
    return symbol == "&&" || symbol == "||" ? Level::Logic : Level::Comparison;
}

Level loosest_operand(Level level) {
    if (level == Level::Sum) return Level::Product;
    if (level == Level::Comparison) return Level::Sum;
    return level == Level::Logic ? Level::Comparison : Level::Unary;
}

Code number(std::string text) {
    const Level level = text.starts_with('-') ? Level::Unary : Level::Atom;
    return {std::move(text), level};
}

Code float_literal(ir::Value constant, Language language) {
    const Scalar type = constant.scalar();
    const double value = decode_float(type, constant.bits());
    if (!std::isfinite(value)) {
        const Scalar bits = unsigned_of_size(size_of(type));
        return reinterpreted(literal(ir::constant(bits, constant.bits()), language), bits, type);
    }
    std::string text = type == Scalar::F32
                           ? fmt::format("{}", std::bit_cast<float>(static_cast<u32>(constant.bits())))
                           : fmt::format("{}", value);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return number(type == Scalar::F32 ? text + "f" : text);
}

} // namespace

Code unary(std::string_view prefix, const Code& operand) {
    const bool doubles_minus = prefix == "-" && operand.text.starts_with('-');
    return {std::string(prefix) + within(operand, doubles_minus ? Level::Atom : Level::Unary), Level::Unary};
}

Code binary(const Code& left, std::string_view symbol, const Code& right) {
    const Level level = level_of(symbol);
    const bool chains = level <= Level::Sum || (level >= Level::Bits && left.symbol == symbol);
    return {fmt::format("{} {} {}", within(left, chains ? level : loosest_operand(level)), symbol,
                        within(right, loosest_operand(level))),
            level, symbol};
}

Code choice(const Code& condition, const Code& if_true, const Code& if_false) {
    return {fmt::format("{} ? {} : {}", within(condition, Level::Logic), within(if_true, Level::Logic),
                        within(if_false, Level::Logic)),
            Level::Choice};
}

Code called(std::string_view function, const std::vector<Code>& arguments) {
    std::string list;
    for (const Code& argument : arguments)
        list += (list.empty() ? "" : ", ") + argument.text;
    return {fmt::format("{}({})", function, list)};
}

Code converted(Scalar type, const Code& value) {
    return unary("(" + to_string(type) + ")", value);
}

Code reinterpreted(const Code& value, Scalar from, Scalar to) {
    if (from == to) return value;
    if (is_float(to)) return called(typed("bits_as", to), {value});
    if (!is_float(from)) return converted(to, value);
    const Code bits = called(typed("bits_of", from), {value});
    return is_signed(to) ? converted(to, bits) : bits;
}

Code literal(ir::Value constant, Language language) {
    const Scalar type = constant.scalar();
    if (type == Scalar::Bool) return {constant.is(0) ? "false" : "true"};
    if (is_float(type)) return float_literal(constant, language);
    std::string_view suffix;
    if (size_of(type) == 8) suffix = language == Language::Cuda ? "ll" : "l";
    if (!is_signed(type)) {
        constexpr u64 likely_bits = u64{1} << 22;
        return {constant.bits() < likely_bits ? fmt::format("{}u{}", constant.bits(), suffix)
                                              : fmt::format("0x{:X}u{}", constant.bits(), suffix)};
    }
    const i64 value = ir::sign_extend(type, constant.bits());
    // C has no literal for the least value, only minus one that is too large.
    if (constant.is(u64{1} << (bit_width(type) - 1))) return {fmt::format("({}{} - 1)", value + 1, suffix)};
    return number(fmt::format("{}{}", value, suffix));
}

std::string wrapped(std::string head, const std::vector<std::string>& items, std::string_view tail) {
    constexpr std::size_t widest = 108;
    std::size_t line_start = head.rfind('\n') + 1;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (i > 0) head += ',';
        if (head.size() - line_start + items[i].size() > widest) {
            line_start = head.size() + 1;
            head += "\n        ";
        } else if (i > 0) {
            head += ' ';
        }
        head += items[i];
    }
    return head.append(tail);
}

} // namespace cuberef::gpu
