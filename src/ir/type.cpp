#include <cuberef/type.hpp>

#include <charconv>

namespace cuberef {
namespace {

std::optional<Scalar> find_scalar(std::string_view name) {
    for (std::size_t i = 0; i < scalar_table.size(); ++i)
        if (scalar_table[i].name == name) return static_cast<Scalar>(i);
    return std::nullopt;
}

} // namespace

std::string to_string(Type type) {
    // "e2m1x2" is the packed scalar.
    if (type == Type(Scalar::E2M1, 2)) return "e2m1x02";
    const std::string element(info(type.scalar).name);
    return type.is_line() ? element + "x" + std::to_string(type.lanes) : element;
}

std::optional<Type> parse_type(std::string_view text) {
    if (const std::optional<Scalar> scalar = find_scalar(text)) return *scalar;
    const std::size_t cross = text.rfind('x');
    if (cross == std::string_view::npos) return std::nullopt;
    unsigned lanes = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + cross + 1, end, lanes);
    const std::optional<Scalar> scalar = find_scalar(text.substr(0, cross));
    if (!scalar || error != std::errc{} || stop != end || lanes == 0 || lanes > max_line_lanes)
        return std::nullopt;
    return Type(*scalar, lanes);
}

} // namespace cuberef
