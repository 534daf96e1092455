// The part of `Expressions` that looks names up, and reads and writes what they stand for.

#include "text/expressions.hpp"

#include "ir/tensor.hpp"
#include "ir/term.hpp"

#include <fmt/core.h>

#include <utility>

namespace cuberef::text {

using ir::Opcode;
using ir::Value;
using Kind = Binding::Kind;

namespace {

using ir::Term;

struct Brackets {
    /// How far ahead the token after the closing one is.
    std::size_t end;
    bool is_range;
};

/// Looks through the brackets that open `ahead` tokens from here.
Brackets look_through(const Tokens& tokens, std::size_t ahead) {
    bool is_range = false;
    std::size_t depth = 0;
    do {
        const Token& token = tokens.peek(ahead++);
        if (token.text == "[" || token.text == "(") ++depth;
        if (token.text == "]" || token.text == ")") --depth;
        if (token.kind == Token::Kind::End || token.text == ";") break;
        is_range |= depth == 1 && (token.text == ".." || token.text == "..=");
    } while (depth > 0);
    return {ahead, is_range};
}

} // namespace

bool Expressions::at_slice() const {
    constexpr std::size_t view_tokens = 5;
    const Binding* binding = scopes_.find(tokens_.peek().text);
    const bool is_view = tokens_.at("view") && tokens_.at("::", 1) && tokens_.at("(", view_tokens);
    if (!is_view && (!binding || binding->kind != Kind::Memory)) return false;
    Brackets last{is_view ? look_through(tokens_, view_tokens).end : 1, is_view || binding->window};
    while (tokens_.at("[", last.end))
        last = look_through(tokens_, last.end);
    return last.is_range && (tokens_.at(";", last.end) || tokens_.at("}", last.end));
}

Binding Expressions::slice() {
    Place place = named();
    place.binding.window = window_of(place);
    return place.binding;
}

Place Expressions::named() {
    Place place = tokens_.at("view") && tokens_.at("::", 1) ? viewed() : looked_up();
    while (tokens_.at("[") && look_through(tokens_, 0).is_range)
        narrow(place);
    return place;
}

Place Expressions::viewed() {
    const Nested nested(tokens_, depth_, "brackets and unary operators");
    tokens_.next();
    const Type type = type_argument();
    tokens_.expect("(");
    Place place = named();
    if (place.binding.kind != Kind::Memory)
        tokens_.fail(place.name.location, "`view` takes an array; for a value, use `reinterpret`");
    tokens_.expect(")");
    if (std::optional<Window>& window = place.binding.window) {
        const auto rescaled = [&](Value count) {
            return Term(builder_, count) * place.type.bytes() / type.bytes();
        };
        window = {type, rescaled(window->offset), rescaled(window->length)};
    }
    place.type = type;
    return place;
}

Place Expressions::looked_up() {
    const Token& name = tokens_.expect_name();
    const Binding* binding = scopes_.find(name.text);
    if (!binding) {
        if (find_builtin(name.text)) tokens_.fail(name.location, cite(name.text) + " is a read-only builtin");
        std::vector<std::string_view> candidates = scopes_.names();
        candidates.insert(candidates.end(), ir::builtin_names.begin(), ir::builtin_names.end());
        tokens_.fail(name.location,
                     fmt::format("unknown name {}{}", cite(name.text), suggestion(name.text, candidates)));
    }
    const ir::Kernel& kernel = builder_.kernel();
    if (binding->window) return {name, *binding, binding->window->type};
    const Binding metadata{Kind::Memory, binding->target + 1};
    if (binding->kind == Kind::Memory && ir::is_tensor(kernel, binding->target) &&
        tokens_.at("metadata", 1) && tokens_.accept(".")) {
        tokens_.next();
        binding = &metadata;
    }
    switch (binding->kind) {
    case Kind::Variable: return {name, *binding, kernel.variables[binding->target].type};
    case Kind::Memory: return {name, *binding, kernel.memories[binding->target].element};
    case Kind::Fragment:
        tokens_.fail(name.location, cite(name.text) + " is a matrix, which only the `cmma_` functions take");
    case Kind::Value: break;
    }
    return {name, *binding, binding->value.type};
}

Window Expressions::window_of(const Place& place) {
    if (place.binding.window) return *place.binding.window;
    builder_.set_location(place.name.location);
    return {place.type, ir::constant(builder_.kernel().address, 0),
            builder_.length(place.binding.target, place.type)};
}

void Expressions::narrow(Place& place) {
    if (place.binding.kind != Kind::Memory ||
        builder_.kernel().memories[place.binding.target].space == ir::Space::Argument)
        tokens_.fail(place.name.location, cite(place.name.text) + " is not an array, so it has no slices");
    const Scalar address = builder_.kernel().address;
    const auto bound = [&] {
        const ir::Location location = tokens_.peek().location;
        const Value value = meeting(address);
        return Term(builder_, value.type == Scalar::U32
                                  ? builder_.cast(value, address)
                                  : expect_type(value, address, location, "a slice's bound"));
    };
    const Window whole = window_of(place);
    tokens_.expect("[");
    const Term start =
        tokens_.at("..") || tokens_.at("..=") ? Term(builder_, ir::constant(address, 0)) : bound();
    Term end(builder_, whole.length);
    if (tokens_.accept("..=")) {
        end = min(bound().apply(Opcode::SaturatingAdd, 1), end);
    } else {
        tokens_.expect("..");
        if (!tokens_.at("]")) end = min(bound(), end);
    }
    tokens_.expect("]");
    builder_.set_location(place.name.location);
    place.binding.window = {place.type, start + whole.offset, end.apply(Opcode::SaturatingSub, start)};
}

Place Expressions::place() {
    const bool is_view = tokens_.at("::", 1);
    return indexed(named(), is_view);
}

Place Expressions::indexed(Place place, bool is_view) {
    if (place.binding.kind == Kind::Memory) {
        const ir::Kernel& kernel = builder_.kernel();
        const std::string_view name = place.name.text;
        const ir::Memory& memory = kernel.memories[place.binding.target];
        const bool scalar = !is_view && !place.binding.window && memory.space == ir::Space::Argument;
        if (memory.holds == ir::Holds::Barriers)
            tokens_.fail(place.name.location, cite(name) + " holds barriers, not data");
        if (scalar && tokens_.at("["))
            tokens_.fail(place.name.location,
                         fmt::format("`{0}` is a scalar; a buffer is declared `{0}: [{1}]`", name,
                                     to_string(place.type)));
        if (!scalar && !tokens_.at("["))
            tokens_.fail(place.name.location,
                         fmt::format("`{0}` is an array; write `{0}[i]` or `len({0})`", name));
        place.index = scalar ? ir::constant(kernel.address, 0) : subscript(kernel.address);
        if (const std::optional<Window> window = std::exchange(place.binding.window, std::nullopt)) {
            if (place.index.type != Scalar::U32 && place.index.type != Scalar::U64)
                expect_type(place.index, kernel.address, place.name.location, "the index");
            const Scalar wider = place.index.type == Scalar::U64 ? Scalar::U64 : kernel.address;
            const Term offset = Term(builder_, window->offset).cast(wider);
            place.index = offset + builder_.cast(place.index, wider);
        }
    }
    if (tokens_.at("[")) {
        const ir::Location location = tokens_.peek(1).location;
        place.lane = expect_type(subscript(Scalar::U32), Scalar::U32, location, "the lane number");
    }
    return place;
}

Value Expressions::read(const Place& place) {
    builder_.set_location(place.name.location);
    Value whole = place.binding.value;
    if (place.binding.kind == Kind::Variable) whole = builder_.get(place.binding.target);
    if (place.binding.kind == Kind::Memory)
        whole = builder_.load(place.binding.target, place.index, place.type);
    return place.lane ? builder_.apply(Opcode::Extract, {whole, *place.lane}) : whole;
}

void Expressions::write(const Place& place, Value value) {
    const u32 target = place.binding.target;
    builder_.set_location(place.name.location);
    switch (place.binding.kind) {
    case Kind::Fragment:
    case Kind::Value:
        tokens_.fail(place.name.location,
                     fmt::format("cannot assign to {}; declare it with `let mut`", cite(place.name.text)));
    case Kind::Variable:
        if (place.lane) value = builder_.apply(Opcode::Insert, {builder_.get(target), *place.lane, value});
        return builder_.set(target, value);
    case Kind::Memory:
        if (!place.lane) return builder_.store(target, place.index, value, place.type);
        builder_.append({.code = Opcode::StoreLane,
                         .type = place.type,
                         .target = target,
                         .operands = {place.index, *place.lane, value}});
    }
}

Place Expressions::element_argument(const Token& function) {
    const std::string usage =
        fmt::format("{} takes an element of an array first, such as `a[i]`", cite(function.text));
    if (!tokens_.peek().is_word()) tokens_.fail(tokens_.peek().location, usage);
    const Place cell = place();
    if (cell.binding.kind != Kind::Memory || cell.lane) tokens_.fail(cell.name.location, usage);
    return cell;
}

std::optional<Operand> Expressions::memory_helper(const Token& name) {
    tokens_.expect("(");
    const Place cell = name.text == "free" ? looked_up() : element_argument(name);
    ir::Op op{
        .code = Opcode::Load, .type = cell.type, .target = cell.binding.target, .operands = {cell.index}};
    if (name.text == "free") {
        if (cell.binding.kind != Kind::Memory || cell.binding.window)
            tokens_.fail(cell.name.location, "`free` takes a whole shared array");
        op = {.code = Opcode::Free, .target = cell.binding.target};
    } else if (name.text == "write_unchecked") {
        op.code = Opcode::Store;
        op.operands.push_back(builder_.splat(next_argument(cell.type.scalar), cell.type.lanes));
    }
    tokens_.accept(",");
    tokens_.expect(")");
    builder_.set_location(name.location);
    op.unchecked = name.text.ends_with("_unchecked");
    if (name.text.ends_with("_atomic")) op.code = Opcode::AtomicLoad;
    if (name.text.starts_with("workgroup_")) builder_.statement(Opcode::SyncCube);
    const ir::Values results = builder_.append(std::move(op));
    return results.empty() ? std::optional<Operand>() : results[0];
}

} // namespace cuberef::text
