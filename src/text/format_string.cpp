#include "text/format_string.hpp"

namespace cuberef::text {
namespace {

constexpr std::string_view escape_letters = "nrt\"\\";
constexpr std::string_view escaped = "\n\r\t\"\\";

} // namespace

std::string expect_format(Tokens& tokens) {
    if (tokens.peek().kind != Token::Kind::String) tokens.fail_expecting("a format in quotes");
    const Token& token = tokens.next();
    std::string format;
    for (std::size_t i = 1; i + 1 < token.text.size(); ++i) {
        if (token.text[i] != '\\') {
            format += token.text[i];
            continue;
        }
        const std::size_t which = escape_letters.find(token.text[++i]);
        if (which == std::string_view::npos)
            tokens.fail(token.location, R"(a format's escapes are \n, \r, \t, \" and \\)");
        format += escaped[which];
    }
    return format;
}

std::string quote_format(std::string_view format) {
    std::string token = "\"";
    for (const char c : format) {
        const std::size_t which = escaped.find(c);
        token += which == std::string_view::npos ? std::string{c} : std::string{'\\', escape_letters[which]};
    }
    return token + '"';
}

} // namespace cuberef::text
