// The part of `Expressions` that looks names up, and reads and writes what they stand for.

#include "text/expressions.hpp"

#include "ir/tensor.hpp"

#include <fmt/core.h>

namespace cuberef::text {

using ir::Opcode;
using ir::Value;
using Kind = Binding::Kind;

Place Expressions::named() {
    std::optional<Type> view;
    if (tokens_.at("::", 1) && tokens_.accept("view")) {
        view = type_argument();
        tokens_.expect("(");
    }
    const Token& name = tokens_.expect_name();
    const Binding* binding = scopes_.find(name.text);
    if (!binding) {
        if (find_builtin(name.text)) tokens_.fail(name.location, cite(name.text) + " is a read-only builtin");
        std::vector<std::string_view> candidates = scopes_.names();
        candidates.insert(candidates.end(), ir::builtin_names.begin(), ir::builtin_names.end());
        tokens_.fail(name.location,
                     fmt::format("unknown name {}{}", cite(name.text), suggestion(name.text, candidates)));
    }
    const Binding metadata{Kind::Memory, binding->target + 1};
    if (binding->kind == Kind::Memory && ir::is_tensor(builder_.kernel(), binding->target) &&
        tokens_.at("metadata", 1) && tokens_.accept(".")) {
        tokens_.next();
        binding = &metadata;
    }
    if (view) {
        if (binding->kind != Kind::Memory)
            tokens_.fail(name.location, "`view` takes an array; for a value, use `reinterpret`");
        tokens_.expect(")");
        return {name, *binding, *view};
    }
    const ir::Kernel& kernel = builder_.kernel();
    switch (binding->kind) {
    case Kind::Variable: return {name, *binding, kernel.variables[binding->target].type};
    case Kind::Memory: return {name, *binding, kernel.memories[binding->target].element};
    case Kind::Fragment:
        tokens_.fail(name.location, cite(name.text) + " is a matrix, which only the `cmma_` functions take");
    case Kind::Value: break;
    }
    return {name, *binding, binding->value.type};
}

Place Expressions::place() {
    const bool viewed = tokens_.at("::", 1);
    Place place = named();
    if (place.binding.kind == Kind::Memory) {
        const ir::Kernel& kernel = builder_.kernel();
        const std::string_view name = place.name.text;
        const bool scalar = !viewed && kernel.memories[place.binding.target].space == ir::Space::Argument;
        if (scalar && tokens_.at("["))
            tokens_.fail(place.name.location,
                         fmt::format("`{0}` is a scalar; a buffer is declared `{0}: [{1}]`", name,
                                     to_string(place.type)));
        if (!scalar && !tokens_.at("["))
            tokens_.fail(place.name.location,
                         fmt::format("`{0}` is an array; write `{0}[i]` or `len({0})`", name));
        place.index = scalar ? ir::constant(kernel.address, 0) : subscript(kernel.address);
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
        if (place.lane) return write_lane(place, *place.lane, value);
        return builder_.store(target, place.index, value, place.type);
    }
}

// Other units may own the other lanes, so this stores one scalar. Its index is 64 bits wide, so that a
// stray element cannot wrap back into the array.
void Expressions::write_lane(const Place& place, Value lane, Value value) {
    const auto wide = [](u64 bits) { return ir::constant(Scalar::U64, bits); };
    Value element = place.index;
    if (element.type == Scalar::U64)
        element = builder_.apply(Opcode::Min, {element, wide(~u64{0} / max_line_lanes)});
    else
        element =
            builder_.cast(expect_type(element, Scalar::U32, place.name.location, "the index"), Scalar::U64);
    const Value first = builder_.apply(Opcode::Mul, {element, wide(place.type.lanes)});
    const Value offset = lane.is_constant ? wide(lane.bits()) : builder_.cast(lane, Scalar::U64);
    const Value index = builder_.apply(Opcode::Add, {first, offset});

    const bool may_stray = !lane.is_constant || lane.bits() >= place.type.lanes;
    if (may_stray) builder_.open();
    builder_.store(place.binding.target, index, value, place.type.scalar);
    if (!may_stray) return;
    ir::Region store = builder_.close();
    builder_.if_(builder_.apply(Opcode::Lt, {lane, ir::constant(Scalar::U32, place.type.lanes)}),
                 std::move(store));
}

} // namespace cuberef::text
