#include "text/tokens.hpp"

#include "ir/diagnostic.hpp"
#include "ir/limits.hpp"
#include "text/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::text {
namespace {

/// Longer ones come before their prefixes.
constexpr auto compound_symbols =
    std::to_array<std::string_view>({"<<=", ">>=", "..=", "<<", ">>", "..", "::", "=>", "==", "!=", "<=",
                                     ">=",  "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="});
constexpr std::string_view single_symbols = "+-*/%&|^!<>=()[]{},;:#.";

class Lexer {
public:
    explicit Lexer(const ir::Source& source) : source_(source), rest_(*source.text) {}

    Token next() {
        skip_blanks();
        if (rest_.empty()) return {{}, location_, Token::Kind::End};
        if (is_digit(at(0))) return take(Token::Kind::Number, number_length());
        if (is_word_character(at(0))) return take(Token::Kind::Word, word_end(0));
        if (at(0) == '"') return take(Token::Kind::String, string_length());
        for (const std::string_view symbol : compound_symbols)
            if (rest_.starts_with(symbol)) return take(Token::Kind::Symbol, symbol.size());
        if (single_symbols.contains(at(0))) return take(Token::Kind::Symbol, 1);

        const auto byte = static_cast<unsigned char>(at(0));
        if (byte > ' ' && byte < 0x7F) fail(fmt::format("unexpected character `{}`", at(0)));
        fail(fmt::format(
            "unexpected byte 0x{:02X}; source is UTF-8 text, and ASCII outside comments and strings", byte));
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError(ir::diagnostic(source_, location_, cause));
    }
    char at(std::size_t i) const { return i < rest_.size() ? rest_[i] : '\0'; }

    Token take(Token::Kind kind, std::size_t length) {
        const Token token{rest_.substr(0, length), location_, kind};
        skip(length);
        return token;
    }

    void skip(std::size_t length) {
        for (const char c : rest_.substr(0, length)) {
            location_.line += c == '\n' ? 1 : 0;
            location_.column = c == '\n' ? 1 : location_.column + 1;
        }
        rest_.remove_prefix(std::min(length, rest_.size()));
    }

    void skip_blanks() {
        for (;;) {
            skip(rest_.find_first_not_of(" \t\r\n\f"));
            if (rest_.starts_with("//")) {
                skip(rest_.find_first_of("\r\n"));
            } else if (rest_.starts_with("/*")) {
                const std::size_t end = rest_.find("*/", 2);
                if (end == std::string_view::npos) fail("this comment has no closing `*/`");
                skip(end + 2);
            } else {
                return;
            }
        }
    }

    std::size_t word_end(std::size_t i) const {
        while (is_word_character(at(i)))
            ++i;
        return i;
    }

    std::size_t number_length() const {
        std::size_t end = word_end(0);
        if (rest_.starts_with("0x")) return end;
        if (at(end) == '.' && at(end + 1) != '.') end = word_end(end + 1);
        const bool at_exponent = at(end - 1) == 'e' || at(end - 1) == 'E';
        return at_exponent && (at(end) == '+' || at(end) == '-') ? word_end(end + 1) : end;
    }

    std::size_t string_length() const {
        for (std::size_t i = 1; i < rest_.size() && at(i) != '\n'; ++i) {
            if (at(i) == '"') return i + 1;
            if (at(i) == '\\') ++i;
        }
        fail("this string has no closing quote");
    }

    const ir::Source& source_;
    std::string_view rest_;
    ir::Location location_{0, 1, 1};
};

bool needs_escape(char c) {
    return c == '"' || c == '\\' || c == '\n';
}

} // namespace

std::string unquote(std::string_view token) {
    std::string text;
    for (std::size_t i = 1; i + 1 < token.size(); ++i) {
        if (token[i] == '\\' && needs_escape(token[i + 1])) ++i;
        text += token[i];
    }
    return text;
}

std::string quote(std::string_view text) {
    std::string token = "\"";
    for (const char c : text) {
        if (needs_escape(c)) token += '\\';
        token += c;
    }
    return token + '"';
}

std::string cite(std::string_view text) {
    constexpr std::size_t longest = 60;
    return fmt::format("`{}{}`", text.substr(0, longest), text.size() > longest ? "..." : "");
}

Tokens::Tokens(ir::Source source) : source_(std::move(source)) {
    Lexer lexer(source_);
    do
        tokens_.push_back(lexer.next());
    while (tokens_.back().kind != Token::Kind::End);
}

const Token& Tokens::peek(std::size_t ahead) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::next() {
    const Token& token = peek();
    if (!at_end()) ++position_;
    return token;
}

bool Tokens::accept(std::string_view text) {
    if (!at(text)) return false;
    next();
    return true;
}

const Token& Tokens::expect(std::string_view text) {
    if (!at(text)) fail_expecting(cite(text));
    return next();
}

const Token& Tokens::expect_name() {
    if (!peek().is_word() || is_keyword(peek().text)) fail_expecting("a name");
    return next();
}

Type Tokens::expect_type() {
    if (!peek().is_word()) fail_expecting("a type");
    const Token& word = next();
    if (const std::optional<Type> type = parse_type(word.text)) return *type;
    fail(word.location,
         fmt::format("unknown type {}; types look like u32, f32 or f32x4, with at most {} lanes",
                     cite(word.text), max_line_lanes));
}

void Tokens::list(std::string_view closing, const std::function<void()>& item) {
    while (!accept(closing)) {
        item();
        if (!accept(",") && !at(closing)) fail_expecting("`,` or " + cite(closing));
    }
}

std::string_view Tokens::text_since(const Token& first) const {
    return {first.text.begin(), tokens_[position_ - 1].text.end()};
}

void Tokens::fail(ir::Location location, std::string_view cause) const {
    throw InputError(ir::diagnostic(source_, location, cause));
}

void Tokens::fail_expecting(std::string_view what) const {
    ir::Location location = peek().location;
    // What is missing belongs after the last token, which may be lines before the next one.
    if (position_ > 0 && (at_end() || what == "`;`")) {
        const Token& last = tokens_[position_ - 1];
        location = last.location;
        location.column += static_cast<u32>(last.text.size());
    }
    fail(location, fmt::format("expected {}, found {}", what, at_end() ? "the end" : cite(peek().text)));
}

Nested::Nested(const Tokens& tokens, unsigned& depth, std::string_view what) : depth_(depth) {
    if (depth > ir::limits::nesting)
        tokens.fail(tokens.peek().location,
                    fmt::format("{} nest more than {} deep", what, ir::limits::nesting));
    ++depth;
}

} // namespace cuberef::text
