#include "ir/print_format.hpp"

#include "ir/float_environment.hpp"

#include <fmt/printf.h>

#include <bit>
#include <cmath>
#include <utility>

namespace cuberef::ir {
namespace {

constexpr std::size_t most_operands = 32;
constexpr std::size_t longest_format = 4096;

/// Takes up to `most` of `letters` from the start of `rest`.
std::string_view take(std::string_view& rest, std::string_view letters, std::size_t most) {
    const std::string_view taken = rest.substr(0, std::min(most, rest.find_first_not_of(letters)));
    rest.remove_prefix(taken.size());
    return taken;
}

/// Takes what follows a `%`. Gives it without any `h` or `l`, or nothing if it is no conversion.
std::string take_conversion(std::string_view& rest) {
    constexpr std::string_view digits = "0123456789";
    std::string conversion = "%";
    conversion += take(rest, "-+ #0", rest.size());
    conversion += take(rest, digits, 3);
    if (!take(rest, ".", 1).empty()) conversion += fmt::format(".{}", take(rest, digits, 3));
    take(rest, "hl", 2);
    const std::string_view letter = take(rest, "diuxXofFeEgG", 1);
    return letter.empty() ? "" : conversion.append(letter);
}

bool suits(char letter, Type type) {
    if (type.is_line()) return false;
    if (std::string_view("fFeEgG").contains(letter))
        return is_float(type.scalar) && !is_in(type.scalar, family::packed);
    return type == Scalar::Bool || (is_integer(type.scalar) && (letter != 'u' || !is_signed(type.scalar)));
}

std::string spell(std::string conversion, Scalar type, u64 bits) {
    if (is_float(type)) {
        const auto value = std::bit_cast<double>(bits);
        return fmt::sprintf(conversion, std::isnan(value) ? std::abs(value) : value);
    }
    if (!std::string_view("di").contains(conversion.back()))
        return fmt::sprintf(conversion, bits & value_mask(type));
    if (is_signed(type) || bits >> 63 == 0) return fmt::sprintf(conversion, static_cast<i64>(bits));
    conversion.back() = 'u';
    return fmt::sprintf(conversion, bits);
}

} // namespace

PrintFormat::PrintFormat(std::string_view format, const Types& operands) : fault_(parse(format, operands)) {}

std::string PrintFormat::parse(std::string_view format, const Types& operands) {
    if (format.size() > longest_format || operands.size() > most_operands)
        return fmt::format("`print` takes a format of at most {} bytes and at most {} values", longest_format,
                           most_operands);
    if (format.ends_with('\n')) format.remove_suffix(1);
    while (!format.empty()) {
        const char first = format.front();
        format.remove_prefix(1);
        if (first != '%' || !take(format, "%", 1).empty()) {
            last_text_ += first;
            continue;
        }
        const std::size_t number = fields_.size() + 1;
        const std::string conversion = take_conversion(format);
        if (conversion.empty())
            return fmt::format(
                "conversion {} of the format is not one of %d %i %u %x %o %f %e %g, with a width "
                "and precision below 1000; for a percent sign, write %%",
                number);
        if (number > operands.size()) return fmt::format("conversion {} of the format has no value", number);
        const Type type = operands[number - 1];
        if (!suits(conversion.back(), type))
            return fmt::format("`{}` cannot print value {}, which is {}", conversion, number,
                               to_string(type));
        fields_.push_back({std::exchange(last_text_, {}), conversion, type.scalar});
    }
    if (fields_.size() == operands.size()) return "";
    return fmt::format("the format has no conversion for value {}", fields_.size() + 1);
}

std::string PrintFormat::line(std::span<const u64> operands) const {
    const DefaultFloatEnvironment environment;
    std::string text;
    for (std::size_t i = 0; i < fields_.size(); ++i)
        text += fields_[i].text_before + spell(fields_[i].conversion, fields_[i].type, operands[i]);
    return text + last_text_;
}

} // namespace cuberef::ir
