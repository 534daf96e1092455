#pragma once

#include "ir/kernel.hpp"

namespace cuberef::text {

struct Token {
    enum class Kind : u8 { Word, Number, String, Symbol, End };

    /// As written: a string has its quotes.
    std::string_view text;
    ir::Location location;
    Kind kind = Kind::End;

    bool is_word() const { return kind == Kind::Word; }
};

/// The text between a string token's quotes, and the token for such a text.
std::string unquote(std::string_view token);
std::string quote(std::string_view text);
/// In backticks for a message, cut short if it is long.
std::string cite(std::string_view text);

/// A cursor over a source's tokens. Every failure is an `InputError` that shows the place.
class Tokens {
public:
    explicit Tokens(ir::Source source);

    const Token& peek(std::size_t ahead = 0) const;
    const Token& next();
    bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
    bool at_end() const { return peek().kind == Token::Kind::End; }
    bool accept(std::string_view text);
    const Token& expect(std::string_view text);
    /// A word that is not a keyword.
    const Token& expect_name();
    Type expect_type();

    /// Calls `item` for each of a comma-separated list, and takes the `closing` bracket.
    void list(std::string_view closing, const std::function<void()>& item);
    /// The source from `first` to the last token taken.
    std::string_view text_since(const Token& first) const;

    [[noreturn]] void fail(ir::Location location, std::string_view cause) const;
    /// "expected `what`, found ...".
    [[noreturn]] void fail_expecting(std::string_view what) const;

private:
    ir::Source source_;
    std::vector<Token> tokens_;
    std::size_t position_ = 0;
};

/// One level of nesting, counted in `depth` while it lives. It keeps the parser's recursion bounded.
class Nested {
public:
    Nested(const Tokens& tokens, unsigned& depth, std::string_view what);
    ~Nested() { --depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

private:
    unsigned& depth_;
};

} // namespace cuberef::text
