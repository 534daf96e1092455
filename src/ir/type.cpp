#include <cuberef/type.hpp>

#include <charconv>

namespace cuberef {

std::string to_string(Type type) {
    const std::string element(info(type.scalar).name);
    return type.is_line() ? element + "x" + std::to_string(type.lanes) : element;
}

std::optional<Type> parse_type(std::string_view text) {
    const std::size_t cross = text.find('x');
    unsigned lanes = 1;
    if (cross != std::string_view::npos) {
        const char* end = text.data() + text.size();
        const auto [stop, error] = std::from_chars(text.data() + cross + 1, end, lanes);
        if (error != std::errc{} || stop != end || lanes == 0 || lanes > max_line_lanes) return std::nullopt;
    }
    for (std::size_t i = 0; i < scalar_table.size(); ++i)
        if (scalar_table[i].name == text.substr(0, cross)) return Type(static_cast<Scalar>(i), lanes);
    return std::nullopt;
}

} // namespace cuberef
