#include "generate/contents.hpp"
#include "generate/generator.hpp"

#include <algorithm>

namespace cuberef::generate {

using enum Flavour;
using ir::Builtin;

Term Generator::builtin(Builtin which, Scalar type) {
    return term(build_.builtin(which)).cast(type);
}

Term Generator::constant(Scalar type) {
    if (is_complex(type))
        return apply(Opcode::MakeComplex, {constant(component_of(type)), constant(component_of(type))});
    if (!is_integer(type))
        return number(choose_.one_in(2) ? edge_value(choose_, type) : ordinary_value(choose_, type), type);
    switch (choose_.below(6)) {
    case 0: return number(choose_.between(1, 5), type);
    case 1: return number(1U << choose_.below(8), type);
    case 2: return number((2U << choose_.below(7)) - 1, type);
    case 3: {
        const u32 size = choose_.among({geometry_.cube_size(), geometry_.dim.x, geometry_.units()});
        return number(size + 1 - choose_.below(3), type);
    }
    case 4: return number(edge_value(choose_, type), type);
    default: return number(ordinary_value(choose_, type), type);
    }
}

Term Generator::read(Named& named) {
    named.is_used = true;
    return term(named.variable ? build_.get(*named.variable) : named.value);
}

/// Prefers recent names, so that values build on each other.
Named* Generator::pick(Type type, Flavour flavour) {
    std::vector<Named*> fitting;
    for (Named& named : in_scope_.values)
        if (named.value.type == type && (named.flavour == flavour || flavour == Varying))
            fitting.push_back(&named);
    if (fitting.empty()) return nullptr;
    const auto count = static_cast<u32>(fitting.size());
    return fitting[std::max({choose_.below(count), choose_.below(count)})];
}

Array Generator::readable(Type type, Flavour flavour) {
    std::vector<Array> fitting;
    for (const std::vector<Array>* arrays : {&inputs_, &in_scope_.readable, &in_scope_.readable})
        std::ranges::copy_if(*arrays, std::back_inserter(fitting), [&](const Array& array) {
            return array.type == type &&
                   (flavour != Uniform || sample_.kernel.memories[array.memory].space != ir::Space::Local);
        });
    // A second array of a type is soon made, since ops on one value twice show little.
    if (!fitting.empty() && !choose_.one_in(2 * static_cast<u32>(fitting.size() * fitting.size())))
        return choose_.among(fitting);
    if (choose_.one_in(12)) return inputs_.emplace_back(add_constants(type));
    const u32 count = buffer_length() * type.lanes;
    return inputs_.emplace_back(viewed(add_input(type, any_contents(choose_, type.scalar, count))));
}

Term Generator::uniform_leaf(Scalar type) {
    const Scalar part = component_of(type);
    switch (choose_.below(is_integer(type) ? 8 : 3)) {
    case 0:
    case 1:
    case 3: return constant(type);
    case 2:
    case 4: return argument(type, constant(part).value().bits());
    case 5: {
        if (choose_.one_in(2)) {
            const Array array = readable(any_type(), Uniform);
            return term(build_.length(array.memory, array.type)).cast(type);
        }
        // The same in every unit, which no compiler can know.
        const u64 bits = constant(type).value().bits();
        const Array same =
            add_input(type, buffer_of(type, geometry_.cube_size(), [&](std::size_t) { return bits; }));
        return load(same, builtin(Builtin::UnitPos));
    }
    default: break;
    }
    if (choose_.one_in(8)) return builtin(Builtin::PlaneDim, type);
    const Builtin flat =
        choose_.one_in(6)
            ? choose_.among({Builtin::CubeClusterDim, Builtin::CubePosCluster})
            : choose_.among({Builtin::CubePos, Builtin::CubePos, Builtin::CubeDim, Builtin::CubeCount});
    const u32 axis = choose_.one_in(2) ? choose_.between(1, 3) : 0;
    return builtin(static_cast<Builtin>(static_cast<u32>(flat) + axis), type);
}

Term Generator::leaf(Type type, Flavour flavour) {
    if (!choose_.one_in(3))
        if (Named* named = pick(type, flavour)) return read(*named);
    if (flavour == Uniform) return term(build_.splat(uniform_leaf(type.scalar), type.lanes));
    const bool counts = !type.is_line() && is_in(type.scalar, family::real);
    if (counts && (flavour == Affine || choose_.one_in(is_integer(type.scalar) ? 3 : 8)))
        return position(type.scalar);
    const Array array = readable(type, flavour);
    if (array.length < geometry_.cube_size()) return load(array, position() % array.length);
    return load(array,
                choose_.one_in(3) ? position() : builtin(Builtin::AbsolutePos, sample_.kernel.address));
}

Term Generator::value(Type type, Flavour flavour, int depth) {
    if (type == Scalar::Bool && !choose_.one_in(4)) return condition(flavour, depth);
    if (depth <= 0 || is_crowded() || choose_.one_in(10)) return leaf(type, flavour);
    if (!type.is_line() && is_integer(type.scalar) && flavour != Uniform) {
        if (flavour == Affine) return affine(type.scalar, depth);
        if (size_of(type.scalar) >= 4 && choose_.one_in(6)) return pattern(type.scalar, depth);
    }
    if (!choose_.one_in(6)) return from_table(type, flavour, depth);
    const Array array = readable(type, flavour);
    return load(array, index(array.length, flavour == Uniform ? Uniform : any_flavour(), depth - 1));
}

Term Generator::any_value(Type type, Flavour flavour) {
    return value(type, flavour, choose_.among({1, 2, 2, 2, 3, 3}));
}

/// What stands beside another operand: often a constant, and for a line often a scalar.
Term Generator::second(Type type, Flavour flavour, int depth) {
    if (choose_.one_in(4)) return constant(type.scalar);
    if (choose_.one_in(3)) type = type.scalar;
    return value(type, choose_.one_in(4) ? Uniform : flavour, depth - 1);
}

Term Generator::short_circuit(Flavour flavour, int depth) {
    const Term left = condition(flavour, depth - 1);
    const bool either = choose_.one_in(2);
    const Nesting outer = nesting_;
    enter(flavour == Uniform ? Flow::Cube : Flow::Divergent, false);
    build_.open();
    ir::Region then = build_.close({condition(flavour == Uniform ? Uniform : any_flavour(), depth - 1)});
    ir::Region otherwise{.yields = {ir::boolean(either)}};
    nesting_ = outer;
    if (either) std::swap(then, otherwise);
    return term(build_.if_(left, std::move(then), std::move(otherwise)).front());
}

Term Generator::condition(Flavour flavour, int depth) {
    const auto compare = [&](Value left, Value right) {
        using enum Opcode;
        if (choose_.one_in(6)) std::swap(left, right);
        return apply(choose_.among({Lt, Lt, Lt, Lt, Ge, Ge, Le, Gt, Eq, Ne}), {left, right});
    };
    if (choose_.one_in(8))
        if (Named* named = pick(Scalar::Bool, flavour)) return read(*named);
    switch (choose_.below(depth <= 0 ? 5 : 10)) {
    case 0: {
        const Term left = value(Scalar::U32, flavour, std::min(depth, 1));
        const Term part = choose_.one_in(2) ? left % choose_.between(2, 5) : left & 1U << choose_.below(6);
        return part.apply(choose_.among({Opcode::Ne, Opcode::Ne, Opcode::Eq}), 0);
    }
    case 1: {
        if (flavour == Uniform) break;
        const u32 bound = choose_.below(geometry_.cube_size() + 2);
        const Term limit = choose_.one_in(3) ? argument(Scalar::U32, bound) : number(bound);
        return compare(builtin(Builtin::UnitPos), limit);
    }
    case 2: {
        if (flavour == Uniform) break;
        const Array array = readable(any_type(), flavour);
        const Term length = term(build_.length(array.memory, array.type));
        return compare(builtin(Builtin::AbsolutePos, length.scalar()), length);
    }
    case 3: {
        const Scalar type = any_scalar(family::integer);
        const Term left = value(type, flavour == Uniform ? Uniform : Affine, depth);
        return compare(left, value(type, Uniform, depth - 1));
    }
    case 5:
    case 6: return short_circuit(flavour, depth);
    case 7:
    case 8:
    case 9: return from_table(Scalar::Bool, flavour, depth);
    default: break;
    }
    const Term left = value(any_scalar(family::real), flavour, depth - 1);
    return compare(left, second(left.scalar(), flavour, depth));
}

} // namespace cuberef::generate
