#include "text/syntax.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace cuberef::text {
namespace {

/// Edits that turn one word into the other. Case is free, and swapping neighbours is one edit.
std::size_t distance(std::string_view a, std::string_view b) {
    const auto same = [&](std::size_t i, std::size_t j) {
        return std::tolower(a[i - 1]) == std::tolower(b[j - 1]);
    };
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above = row;
    std::vector<std::size_t> two_above = row;
    for (std::size_t i = 1; i <= a.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
            if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
                row[j] = std::min(row[j], two_above[j - 2] + 1);
        }
    }
    return row.back();
}

template <class Predicate>
std::optional<ir::Opcode> find_op(Predicate matches) {
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        if (matches(ir::op_table[i])) return static_cast<ir::Opcode>(i);
    return std::nullopt;
}

} // namespace

std::optional<Precedence> infix_precedence(std::string_view spelling) {
    using enum Precedence;
    static constexpr auto table = std::to_array<std::pair<std::string_view, Precedence>>({
        {"||", Either},     {"&&", Both},      {"==", Comparison}, {"!=", Comparison}, {"<", Comparison},
        {"<=", Comparison}, {">", Comparison}, {">=", Comparison}, {"|", BitOr},       {"^", BitXor},
        {"&", BitAnd},      {"<<", Shift},     {">>", Shift},      {"+", Sum},         {"-", Sum},
        {"*", Product},     {"/", Product},    {"%", Product},     {"as", Cast},
    });
    for (const auto& [symbol, precedence] : table)
        if (symbol == spelling) return precedence;
    return std::nullopt;
}

std::optional<ir::Opcode> find_operator(std::string_view spelling, unsigned arity) {
    if (spelling.empty() || is_word_character(spelling[0])) return std::nullopt;
    return find_op([&](const ir::OpInfo& op) { return op.arity == arity && op.spelling == spelling; });
}

std::optional<ir::Opcode> find_function(std::string_view name) {
    return find_op([&](const ir::OpInfo& op) { return op.spelling == name; });
}

std::optional<ir::Builtin> find_builtin(std::string_view name) {
    const auto* found = std::ranges::find(ir::builtin_names, name);
    if (found == ir::builtin_names.end()) return std::nullopt;
    return static_cast<ir::Builtin>(found - ir::builtin_names.begin());
}

bool is_function(ir::Opcode code) {
    const std::string_view spelling = ir::info(code).spelling;
    return !spelling.empty() && is_word_character(spelling[0]);
}

OperandRange like_typed_operands(ir::Opcode code, std::size_t count) {
    switch (ir::info(code).signature) {
    case ir::Signature::Select: return {1, count};
    case ir::Signature::Shift:
    case ir::Signature::Power:
    case ir::Signature::Shuffle:
    case ir::Signature::Extract:
    case ir::Signature::Insert: return {0, 1};
    default: return {0, count};
    }
}

bool is_keyword(std::string_view word) {
    static constexpr auto keywords =
        std::to_array<std::string_view>({"as", "break", "const", "continue", "else", "false", "for", "if",
                                         "let", "loop", "match", "mut", "return", "true", "while"});
    return std::ranges::binary_search(keywords, word);
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
    constexpr std::size_t longest_compared = 64;
    std::pair<std::size_t, std::string_view> best{(word.size() + 1) / 3 + 1, ""};
    for (const std::string_view candidate : candidates)
        if (std::max(word.size(), candidate.size()) <= longest_compared)
            best = std::min(best, {distance(word, candidate), candidate});
    return best.second.empty() ? "" : "; did you mean `" + std::string(best.second) + "`?";
}

} // namespace cuberef::text
