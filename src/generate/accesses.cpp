// Each store or record has a buffer to itself, and an index that no other unit has. A shared array is
// written everywhere between two barriers, and only read outside them.
#include "generate/contents.hpp"
#include "generate/generator.hpp"

#include <algorithm>

namespace cuberef::generate {

using enum Flavour;
using enum ir::Builtin;
using ir::Space;

/// Makes a value visible in a buffer.
void Generator::observe(Term value) {
    if (value.scalar() == Scalar::Bool && !choose_.one_in(4)) value = value.cast(Scalar::U32);
    if (value.value().type.bytes() <= 32 && choose_.one_in(10)) return observe_in_record(value);
    const Own own = spread(own_in_launch());
    const u32 length = own.count + 3 - std::min(choose_.one_in(3) ? choose_.below(7) : 3, own.count);
    const Array array = viewed(add_output(value.value().type, length));
    const bool accumulates = nesting_.loops > 0 ? !choose_.one_in(4) : choose_.one_in(8);
    if (accumulates && is_in(value.scalar(), family::real)) value = load(array, own.index) + value;
    if (!array.type.is_line() || !scope_.has(Opcode::StoreLane) || !choose_.one_in(8))
        return store(array, own.index, value);
    const Term lane = choose_.one_in(2) ? few(any_flavour(), array.type.lanes) : number(0);
    build_.append({.code = Opcode::StoreLane,
                   .type = array.type,
                   .target = array.memory,
                   .operands = {own.index, lane, apply(Opcode::Extract, {value, number(1)})}});
}

/// A unit copies neighbouring fields, which an engine may move at once, and adds the value as one more.
void Generator::observe_in_record(Term value) {
    const Type type = value.value().type;
    const u32 fields = choose_.among({2U, 2U, 3U, 4U, 5U, 8U});
    const u32 pitch = fields + choose_.among({0U, 0U, 1U, fields});
    const Own own = own_in_launch();
    const u32 length = own.count * pitch;
    const Array from = add_input(type, any_contents(choose_, type.scalar, length * type.lanes));
    const Array to = add_output(type, length);
    const Term first = own.index * pitch;
    const u32 shown = choose_.below(fields);
    for (u32 field = 0; field < fields; ++field) {
        const Term moved = field == shown ? value : load(from, first + (fields - 1 - field));
        store(to, first + field, moved);
    }
}

/// One unit writes for its whole cube.
void Generator::cube_result() {
    const Type type = any_type();
    const Term result = any_value(type, any_flavour());
    const Array array = add_output(type, geometry_.cube_count());
    const u32 writer = choose_.one_in(3) ? choose_.below(geometry_.cube_size()) : 0;
    only_if(equal(builtin(UnitPos), writer), Flow::Divergent,
            [&] { store(array, builtin(CubePos), result); });
}

void Generator::local_array() {
    const Type type = any_type();
    const Array array = add_array(Space::Local, type, choose_.between(1, type.lanes > 4 ? 2 : 9));
    // With constant indices alone, an array can live in registers.
    const bool is_constant = choose_.one_in(2);
    if (!scope_.unspecified || choose_.one_in(2))
        for_each({number(0), number(array.length), number(1)}, Flow::Cube, [&](Term at) {
            const Term initial = leaf(type, any_flavour());
            store(array, at, is_in(type.scalar, family::real) ? initial + at.cast(type.scalar) : initial);
        });
    const auto place = [&] {
        return is_constant ? number(choose_.below(array.length + 1)) : index(array.length, any_flavour(), 1);
    };
    for (u32 stores = choose_.between(1, 2); stores > 0; --stores) {
        const auto write = [&] {
            const Term at = place();
            const Flavour flavour = any_flavour();
            store(array, at, choose_.one_in(3) ? updated(load(array, at), flavour) : value(type, flavour, 1));
        };
        choose_.one_in(4) ? only_if(condition(Varying, 0), Flow::Divergent, write) : write();
    }
    name(load(array, place()));
    if (!is_constant) in_scope_.readable.push_back(array);
}

bool Generator::may_sync(Flow needed) {
    return scope_.has(Opcode::SyncCube) && (flow() <= needed || (scope_.unspecified && choose_.one_in(2)));
}

void Generator::sync(Opcode barrier) {
    build_.statement(barrier);
}

/// A new shared array that the cube has written everywhere, up to a barrier.
std::optional<Array> Generator::filled_shared(Type type, u32 length) {
    if (!may_sync(Flow::Cube) || !has_room_for(type, length)) return std::nullopt;
    const Array array = add_array(Space::Shared, type, length);
    // The last round's readers come first.
    if (nesting_.loops > 0) sync();
    const u32 size = geometry_.cube_size();
    if (length > size || choose_.one_in(6)) {
        for_each({builtin(UnitPos), number(length), builtin(CubeDim)}, Flow::Divergent, [&](Term at) {
            store(array, at, choose_.one_in(2) ? leaf(type, Varying) : load(readable(type, Varying), at));
        });
    } else {
        const Term published = value(type, any_flavour(), 1);
        const Term at = permuted_unit().index;
        const auto publish = [&] { store(array, at, published); };
        if (scope_.unspecified && choose_.one_in(4))
            only_if(condition(Varying, 0), Flow::Divergent, publish);
        else
            length < size&& choose_.one_in(2) ? only_if(at < length, Flow::Divergent, publish) : publish();
    }
    sync();
    return array;
}

/// Every unit publishes a value, and after a barrier reads those of others.
void Generator::exchange() {
    const u32 size = geometry_.cube_size();
    const Type type = any_type();
    const std::optional<Array> array =
        filled_shared(type, choose_.one_in(3) ? choose_.between(1, 2 * size) : size);
    if (!array) return let(false);
    if (choose_.one_in(4) && is_in(type.scalar, family::real)) halving_sum(*array);
    if (choose_.one_in(4)) rotate(*array);
    const bool frees = nesting_.depth == 0 && scope_.has(Opcode::Free) && choose_.one_in(8);
    if (!frees) in_scope_.readable.push_back(*array);
    name(load(*array, choose_.one_in(3) ? permuted_unit().index : index(array->length, any_flavour(), 1)));
    if (!frees) return;
    sync();
    build_.append({.code = Opcode::Free, .target = array->memory});
}

void Generator::halving_sum(const Array& array) {
    const u32 half = build_.declare("half", builtin(CubeDim) / 2);
    const auto round = [&] {
        only_if(!(term(build_.get(half)) > 0), Flow::Cube, [&] { build_.statement(Opcode::Break); });
        only_if(apply(Opcode::Lt, {builtin(UnitPos), build_.get(half)}), Flow::Divergent, [&] {
            const Term unit = builtin(UnitPos);
            store(array, unit, apply(Opcode::Add, {load(array, unit), load(array, unit + build_.get(half))}));
        });
        sync();
        build_.set(half, term(build_.get(half)) / 2);
    };
    build_.loop({}, region(Flow::Cube, true, round));
}

/// A value that is loaded before a barrier must not be loaded again after it.
void Generator::rotate(const Array& array) {
    const Term held = load(array, index(array.length, Affine, 1));
    sync();
    const Term at = permuted_unit().index;
    store(array, at, choose_.one_in(2) && is_in(held.scalar(), family::real) ? load(array, at) + held : held);
    sync();
    name(held);
}

void Generator::plane_exchange() {
    const Type type = any_type();
    const u32 size = geometry_.cube_size();
    if (!scope_.has(Opcode::SyncPlane) || !may_sync(Flow::Plane) || !has_room_for(type, size))
        return let(false);
    const Array array = viewed(add_array(Space::Shared, type, size));
    const Term unit = builtin(UnitPos);
    store(array, unit, value(type, Varying, 1));
    sync(Opcode::SyncPlane);
    name(load(array, unit ^ few(any_flavour(), geometry_.plane - 1)));
    if (nesting_.loops > 0) sync(Opcode::SyncPlane);
}

void Generator::storage_exchange() {
    if (!scope_.has(Opcode::SyncStorage) || !may_sync(Flow::Cube)) return let(false);
    const Type type = any_type();
    const Array array = add_output(type, buffer_length());
    const Term first = apply(Opcode::Mul, {builtin(CubePos), builtin(CubeDim)});
    const Term published = value(type, Varying, 1);
    store(array, first + permuted_unit().index, published);
    sync(Opcode::SyncStorage);
    name(load(array, first + few(any_flavour(), geometry_.cube_size() - 1)));
    if (nesting_.loops > 0) sync(Opcode::SyncStorage);
}

} // namespace cuberef::generate
