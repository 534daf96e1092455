#include "ir/diagnostic.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::ir {
namespace {

constexpr std::size_t most_listed = 100;

bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// The line, cut to what a terminal shows and safe to print on one, with a caret below it.
std::string excerpt(std::string_view line, std::size_t caret) {
    constexpr std::size_t reach = 100;
    caret = std::min(caret, line.size());
    std::size_t begin = caret > reach ? caret - reach : 0;
    std::size_t end = std::min(line.size(), caret + reach);
    while (begin < caret && continues_character(line[begin]))
        ++begin;
    while (end > caret && end < line.size() && continues_character(line[end]))
        --end;

    std::string shown = begin > 0 ? "..." : "";
    std::string indent(shown.size(), ' ');
    for (std::size_t i = begin; i < end; ++i) {
        const char byte = line[i];
        const bool control = static_cast<unsigned char>(byte) < ' ' && byte != '\t';
        shown += control ? '?' : byte;
        if (i < caret && !continues_character(byte)) indent += byte == '\t' ? '\t' : ' ';
    }
    return fmt::format("\n{}{}\n{}^", shown, end < line.size() ? "..." : "", indent);
}

} // namespace

std::string_view line_of(std::string_view text, u32 line) {
    for (; line > 1; --line) {
        const std::size_t end = text.find('\n');
        if (end == std::string_view::npos) return {};
        text.remove_prefix(end + 1);
    }
    text = text.substr(0, text.find('\n'));
    if (text.ends_with('\r')) text.remove_suffix(1);
    return text;
}

std::string diagnostic(const Source& source, Location location, std::string_view cause,
                       std::string_view severity) {
    std::string place = source.path;
    if (location.line > 0) place += fmt::format(":{}", location.line);
    if (location.line > 0 && location.column > 0) place += fmt::format(":{}", location.column);
    std::string message = fmt::format("{}: {}: {}", place, severity, cause);
    if (source.text && location.line > 0)
        message += excerpt(line_of(*source.text, location.line), std::max(location.column, 1U) - 1);
    return message;
}

std::string diagnostic(const Kernel& kernel, Location location, std::string_view cause) {
    const std::string named = fmt::format("kernel \"{}\": {}", kernel.name, cause);
    if (location.source >= kernel.sources.size()) return "error: " + named;
    const Source& source = kernel.sources[location.source];
    return diagnostic(source, location, source.text ? cause : named);
}

void reject(const Kernel& kernel, Location location, std::string_view cause) {
    throw InputError(diagnostic(kernel, location, cause));
}

void ErrorList::add(const Kernel& kernel, Location location, std::string_view cause) {
    if (++count_ <= most_listed) text_ += (count_ > 1 ? "\n" : "") + diagnostic(kernel, location, cause);
}

std::string ErrorList::text() const {
    return count_ <= most_listed ? text_ : fmt::format("{}\nand {} more errors", text_, count_ - most_listed);
}

} // namespace cuberef::ir
