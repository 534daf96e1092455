// The part of a launch block that describes a tensor map.

#include "text/expressions.hpp"
#include "text/launch.hpp"

namespace cuberef::text {
namespace {

/// Indexed by `TensorMapFormat`, `Interleave` and `Swizzle`.
constexpr auto formats = std::to_array<std::string_view>({"tiled", "im2col", "im2col_wide"});
constexpr auto interleaves = std::to_array<std::string_view>({"none", "b16", "b32"});
constexpr auto swizzles = std::to_array<std::string_view>(
    {"none", "b32", "b64", "b128", "b128_atom32", "b128_atom32_flip8", "b128_atom64"});
constexpr auto fills = std::to_array<std::string_view>({"zero", "nan"});

template <class T>
T read_number(Tokens& tokens) {
    return static_cast<T>(expect_fit(tokens, expect_literal(tokens), scalar_of<T>).bits());
}

template <class T>
std::vector<T> read_numbers(Tokens& tokens) {
    std::vector<T> numbers;
    tokens.expect("(");
    tokens.list(")", [&] { numbers.push_back(read_number<T>(tokens)); });
    return numbers;
}

u32 read_choice(Tokens& tokens, std::span<const std::string_view> names) {
    tokens.expect("(");
    const u32 choice = expect_one_of(tokens, names);
    tokens.expect(")");
    return choice;
}

void read_im2col(Tokens& tokens, TensorMapOptions& map) {
    tokens.expect("(");
    map.pixels = read_number<u32>(tokens);
    tokens.expect(",");
    map.channels = read_number<u32>(tokens);
    tokens.expect(")");
    tokens.expect("lower");
    map.lower = read_numbers<i32>(tokens);
    tokens.expect("upper");
    map.upper = read_numbers<i32>(tokens);
}

} // namespace

TensorMapOptions read_tensor_map(Tokens& tokens) {
    TensorMapOptions map{.format = static_cast<TensorMapFormat>(expect_one_of(tokens, formats))};
    if (map.format == TensorMapFormat::Tiled)
        map.box = read_numbers<u32>(tokens);
    else
        read_im2col(tokens, map);
    constexpr auto options =
        std::to_array<std::string_view>({"element_strides", "interleave", "swizzle", "fill"});
    while (tokens.at("(", 1)) {
        const std::string_view option = options[expect_one_of(tokens, options)];
        if (option == "element_strides") map.element_strides = read_numbers<u32>(tokens);
        if (option == "interleave")
            map.interleave = static_cast<Interleave>(read_choice(tokens, interleaves));
        if (option == "swizzle") map.swizzle = static_cast<Swizzle>(read_choice(tokens, swizzles));
        if (option == "fill") map.nan_fill = read_choice(tokens, fills) == 1;
    }
    return map;
}

} // namespace cuberef::text
