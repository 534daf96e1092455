#include "text/launch.hpp"

#include "ir/float_format.hpp"
#include "ir/tensor.hpp"
#include "text/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cuberef::text {
namespace {

using Kind = LaunchValue::Kind;

/// Indexed by `Kind`.
constexpr auto generators = std::to_array<std::string_view>({"zeros", "iota", "uninit", "uniform", "sorted"});

/// An upper bound may lie just past an integer type. A float bound holds both as written and as rounded.
WideInteger read_bound(Tokens& tokens, Scalar type, bool is_lower) {
    const Literal literal = expect_literal(tokens);
    if (is_float(type)) {
        const u64 nearest = expect_fit(tokens, literal, type).bits();
        const double rounded = decode_float(type, nearest);
        if (!std::isfinite(rounded)) tokens.fail(literal.location, "a range needs finite bounds");
        const std::optional<ir::Value> exact = fit(literal, Scalar::F64);
        const bool rounded_down = exact && rounded < decode_float(Scalar::F64, exact->bits());
        return float_rank(type, nearest) + (is_lower && rounded_down ? 1 : 0);
    }
    const WideInteger past_largest = WideInteger{1} << (bit_width(type) - (is_signed(type) ? 1 : 0));
    if (!literal.is_float() && literal.integer() >= 0 && literal.integer() <= past_largest)
        return literal.integer();
    const u64 bits = expect_fit(tokens, literal, type).bits();
    return is_signed(type) ? WideInteger{ir::sign_extend(type, bits)} : WideInteger{bits};
}

LaunchValue read_generator(Tokens& tokens, Scalar type) {
    const Token& name = tokens.next();
    const auto* found = std::ranges::find(generators, name.text);
    if (found == generators.end())
        tokens.fail(name.location,
                    fmt::format("unknown value {}{}", cite(name.text), suggestion(name.text, generators)));
    LaunchValue value{.kind = static_cast<Kind>(found - generators.begin())};
    tokens.expect("(");
    value.count = expect_fit(tokens, expect_literal(tokens), Scalar::U64).bits();
    if (value.kind == Kind::Uniform || value.kind == Kind::Sorted) {
        if (value.kind == Kind::Sorted && is_complex(type))
            tokens.fail(name.location, "complex numbers have no order to sort them by");
        tokens.expect(",");
        value.low = read_bound(tokens, component_of(type), true);
        tokens.expect(",");
        value.high = read_bound(tokens, component_of(type), false);
        if (value.low >= value.high)
            tokens.fail(name.location,
                        fmt::format("the range holds no {}; its upper bound is excluded", to_string(type)));
    }
    tokens.accept(",");
    tokens.expect(")");
    return value;
}

bool at_generator(const Tokens& tokens) {
    return tokens.peek().is_word() && tokens.at("(", 1) && !parse_type(tokens.peek().text);
}

LaunchValue read_contents(Tokens& tokens, const ir::Memory& parameter) {
    const Token& first = tokens.peek();
    const Scalar type = parameter.element.scalar;
    const bool is_path = first.kind == Token::Kind::String;
    const bool is_buffer = is_path || tokens.at("[") || at_generator(tokens);
    if (is_buffer && parameter.space == ir::Space::Argument)
        tokens.fail(first.location,
                    fmt::format("`{}` is a scalar; give it one {}", parameter.name, to_string(type)));
    if (!is_buffer && parameter.space == ir::Space::Global)
        tokens.fail(
            first.location,
            fmt::format("`{}` is a buffer; give it a list, a \"file.npy\", zeros(n), iota(n), uninit(n), "
                        "uniform(n, lo, hi) or sorted(n, lo, hi)",
                        parameter.name));
    if (first.text == "\"\"") tokens.fail(first.location, "the path is empty");
    if (is_path) return {.kind = Kind::File, .path = unquote(tokens.next().text)};

    LaunchValue value;
    if (!is_buffer)
        read_scalar(tokens, type, value.bytes);
    else if (tokens.at("["))
        value.bytes = read_list(tokens, parameter.element);
    else
        value = read_generator(tokens, type);
    if (value.kind == Kind::Listed) value.count = value.bytes.size() / size_of(type);
    value.spelling = tokens.text_since(first);
    return value;
}

std::vector<u64> read_numbers(Tokens& tokens) {
    std::vector<u64> numbers;
    tokens.expect("(");
    tokens.list(")",
                [&] { numbers.push_back(expect_fit(tokens, expect_literal(tokens), Scalar::U64).bits()); });
    return numbers;
}

LaunchValue read_value(Tokens& tokens, const ir::Kernel& kernel, std::size_t parameter) {
    const ir::Memory& memory = kernel.memories[parameter];
    LaunchValue value = read_contents(tokens, memory);
    const ir::Location location = tokens.peek().location;
    if (tokens.at("(", 1) && tokens.at("strides"))
        tokens.fail(location, "give `shape(...)` before `strides(...)`");
    if (tokens.at("(", 1) && tokens.accept("shape")) {
        if (!ir::is_tensor(kernel, parameter))
            tokens.fail(location,
                        fmt::format("`{}` has no shape; for one, declare it as `Tensor<T>`", memory.name));
        value.shape = read_numbers(tokens);
        if (tokens.accept("strides")) value.strides = read_numbers(tokens);
    }
    if (memory.holds != ir::Holds::TensorMap) return value;
    const Token& format = tokens.peek();
    value.map = read_tensor_map(tokens);
    value.map_spelling = tokens.text_since(format);
    return value;
}

std::string print_value(const LaunchValue& value) {
    std::string text = value.kind == Kind::File ? quote(value.path) : value.spelling;
    if (value.shape) text += fmt::format(" shape({})", fmt::join(*value.shape, ", "));
    if (!value.strides.empty()) text += fmt::format(" strides({})", fmt::join(value.strides, ", "));
    if (value.map) text += " " + value.map_spelling;
    return text;
}

/// `name(x, y, z)`, unless `extents` is already known or something else comes next.
bool accept_extents(Tokens& tokens, std::string_view name, std::optional<Dim3>& extents) {
    if (extents || !tokens.at(name)) return false;
    extents = read_extents(tokens);
    return true;
}

bool accept_cubes(Tokens& tokens, const ir::Kernel& kernel, Launch& launch) {
    if (launch.cubes || !launch.cubes_buffer.empty() || !tokens.at("cubes")) return false;
    if (!tokens.peek(2).is_word() || tokens.at("::", 3)) return accept_extents(tokens, "cubes", launch.cubes);
    tokens.next();
    tokens.expect("(");
    const Token& name = tokens.next();
    const std::optional<std::size_t> i = find_parameter(kernel, name.text);
    if (!i) tokens.fail(name.location, no_such_parameter(kernel, name.text));
    if (kernel.memories[*i].space != ir::Space::Global || kernel.memories[*i].element.scalar != Scalar::U32)
        tokens.fail(name.location, cite(name.text) + " must be a buffer of u32 to hold cube counts");
    launch.cubes_buffer = name.text;
    tokens.expect(")");
    return true;
}

std::string print_extents(std::string_view name, std::optional<Dim3> extents) {
    if (!extents) return "";
    const auto [x, y, z] = *extents;
    if (z != 1) return fmt::format(" {}({}, {}, {})", name, x, y, z);
    return y != 1 ? fmt::format(" {}({}, {})", name, x, y) : fmt::format(" {}({})", name, x);
}

/// Whether text for a buffer is anything but a bare path.
bool is_spelled_out(std::string_view text) {
    if (text.ends_with(".npy")) return false;
    const std::size_t word = std::ranges::find_if_not(text, is_word_character) - text.begin();
    const std::size_t after = text.find_first_not_of(' ', word);
    if (after != std::string_view::npos && std::string_view("([\"").contains(text[after])) return true;
    return text.find_first_not_of("0123456789+-. ") == std::string_view::npos;
}

} // namespace

Dim3 read_extents(Tokens& tokens) {
    const std::string_view name = tokens.next().text;
    const ir::Location location = tokens.expect("(").location;
    std::vector<u32> sizes;
    tokens.list(")", [&] {
        sizes.push_back(static_cast<u32>(expect_fit(tokens, expect_literal(tokens), Scalar::U32).bits()));
    });
    if (sizes.empty() || sizes.size() > 3)
        tokens.fail(location, fmt::format("`{}` takes 1 to 3 numbers, not {}", name, sizes.size()));
    sizes.resize(3, 1);
    return {sizes[0], sizes[1], sizes[2]};
}

i64 float_rank(Scalar type, u64 bits) {
    const u64 sign = ir::float_format(type).sign_bit();
    const auto magnitude = static_cast<i64>(bits & ~sign);
    return (bits & sign) != 0 ? -magnitude : magnitude;
}

u64 float_at_rank(Scalar type, i64 rank) {
    return rank < 0 ? ir::float_format(type).sign_bit() | static_cast<u64>(-rank) : static_cast<u64>(rank);
}

Launch read_launch(Tokens& tokens, const ir::Kernel& kernel) {
    Launch launch;
    launch.values.resize(std::ranges::count_if(kernel.memories, &ir::Memory::is_parameter));
    if (!tokens.accept("launch")) return launch;
    while (accept_cubes(tokens, kernel, launch) || accept_extents(tokens, "dim", launch.dim))
        continue;
    if (tokens.accept(";") || tokens.at_end()) return launch;
    tokens.expect("{");
    while (!tokens.accept("}")) {
        const Token& name = tokens.expect_name();
        const std::optional<std::size_t> i = find_parameter(kernel, name.text);
        if (!i) tokens.fail(name.location, no_such_parameter(kernel, name.text));
        if (launch.values[*i]) tokens.fail(name.location, cite(name.text) + " is given twice");
        tokens.expect("=");
        launch.values[*i] = read_value(tokens, kernel, *i);
        if (!tokens.at("}") && !tokens.accept(",")) tokens.expect(";");
    }
    tokens.accept(";");
    return launch;
}

LaunchValue parse_value(std::string_view text, const ir::Kernel& kernel, std::size_t parameter,
                        std::string origin) {
    const bool is_path = kernel.memories[parameter].space == ir::Space::Global ? !is_spelled_out(text)
                                                                               : text.ends_with(".npy");
    Tokens tokens(
        {std::move(origin), std::make_shared<std::string>(is_path ? quote(text) : std::string(text))});
    LaunchValue value = read_value(tokens, kernel, parameter);
    if (!tokens.at_end()) tokens.fail_expecting("the end of the value");
    return value;
}

std::optional<std::size_t> find_parameter(const ir::Kernel& kernel, std::string_view name) {
    for (std::size_t i = 0; i < kernel.memories.size() && kernel.memories[i].is_parameter(); ++i)
        if (kernel.memories[i].name == name && !ir::is_metadata(kernel, i)) return i;
    return std::nullopt;
}

std::string no_such_parameter(const ir::Kernel& kernel, std::string_view name) {
    std::string known;
    for (std::size_t i = 0; i < kernel.memories.size() && kernel.memories[i].is_parameter(); ++i)
        if (!ir::is_metadata(kernel, i)) known += (known.empty() ? "" : ", ") + kernel.memories[i].name;
    return fmt::format("kernel \"{}\" has no parameter {}; it has {}", kernel.name, cite(name),
                       known.empty() ? "none" : known);
}

std::string print(const Launch& launch, const ir::Kernel& kernel) {
    const std::string cubes = launch.cubes_buffer.empty() ? print_extents("cubes", launch.cubes)
                                                          : fmt::format(" cubes({})", launch.cubes_buffer);
    const std::string extents = cubes + print_extents("dim", launch.dim);
    std::string values;
    for (std::size_t i = 0; i < launch.values.size(); ++i)
        if (const std::optional<LaunchValue>& value = launch.values[i])
            values += fmt::format("    {} = {};\n", kernel.memories[i].name, print_value(*value));
    if (extents.empty() && values.empty()) return "";
    return fmt::format("\nlaunch{} {{\n{}}}\n", extents, values);
}

} // namespace cuberef::text
