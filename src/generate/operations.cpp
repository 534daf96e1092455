// Any row of the op table that gives a value from its operands is made from its signature alone.
#include "generate/generator.hpp"
#include "ir/complex_contract.hpp"
#include "passes/lower_math.hpp"

#include <algorithm>

namespace cuberef::generate {
namespace {

using enum Flavour;
using ir::Signature;

constexpr unsigned most_lanes = 16;

std::vector<Opcode> rows_where(bool (*holds)(const ir::OpInfo&)) {
    std::vector<Opcode> rows;
    for (std::size_t i = 0; i < ir::op_table.size(); ++i)
        if (holds(ir::op_table[i])) rows.push_back(static_cast<Opcode>(i));
    return rows;
}

/// The line of `element` that has `wanted` numbers or bytes, at `each` in a lane.
std::optional<Type> line_with(Scalar element, unsigned wanted, unsigned each) {
    if (wanted % each != 0 || wanted / each > most_lanes) return std::nullopt;
    return Type(element, wanted / each);
}

/// Rounding to f32 hides them, unless a complex power has magnified them first.
bool shows_f64_library(Opcode code, Scalar type) {
    return passes::rests_on_f64_library(code, type) &&
           (component_of(type) == Scalar::F64 || (is_complex(type) && code == Opcode::Powf));
}

std::optional<Type> conversion_source(Opcode code, Scalar element, Type result) {
    if (element == result.scalar) return std::nullopt;
    if (code == Opcode::Cast) {
        if (is_complex(element) && !is_complex(result.scalar)) return std::nullopt;
        return line_with(element, result.lanes * packing_of(result.scalar), packing_of(element));
    }
    if (result.scalar == Scalar::Bool) return std::nullopt;
    return line_with(element, result.bytes(), size_of(element));
}

} // namespace

/// The T of the op's signature, with that element, for which the op gives `result`.
std::optional<Type> Generator::subject(Opcode code, Scalar element, Type result) const {
    const bool same = element == result.scalar;
    const auto alike_if = [&](bool holds) {
        return holds ? std::optional(result.with(element)) : std::nullopt;
    };
    const auto condition_if = [&](bool holds) {
        return holds ? std::optional<Type>(Scalar::Bool) : std::nullopt;
    };
    const Signature signature = ir::info(code).signature;
    if (signature == Signature::Mask) return condition_if(result == Scalar::U64);
    if (signature == Signature::Ballot)
        return condition_if(result == Scalar::U32 || result == Type(Scalar::U32, 4));
    if (signature == Signature::Elect) return condition_if(result == Scalar::Bool);
    if (!is_in(element, ir::info(code).families)) return std::nullopt;
    switch (signature) {
    case Signature::Part: return alike_if(component_of(element) == result.scalar);
    case Signature::Count: return alike_if(result.scalar == Scalar::U32);
    case Signature::Test: return alike_if(result.scalar == Scalar::Bool);
    case Signature::Complex: return alike_if(!same && component_of(result.scalar) == element);
    case Signature::Convert: return conversion_source(code, element, result);
    case Signature::Splat:
    case Signature::Line:
    case Signature::Insert: return alike_if(same && result.is_line());
    case Signature::Extract:
    case Signature::Across:
        return same && !result.is_line() && lanes_ > 1 ? std::optional(Type(element, lanes_)) : std::nullopt;
    default: return alike_if(same);
    }
}

bool Generator::may_use(Opcode code, Type subject, Flavour flavour) const {
    if (!scope_.has(code) || !scope_.has(subject.scalar)) return false;
    if (!scope_.f64_functions && shows_f64_library(code, subject.scalar)) return false;
    if (ir::is_plane_op(code)) return flavour != Uniform;
    if (!is_complex(subject.scalar)) return true;
    const auto needed = ir::complex_class({.code = code, .operands = {{0, subject, false}}});
    return !needed || scope_.features.complex[static_cast<std::size_t>(*needed)];
}

Term Generator::from_table(Type type, Flavour flavour, int depth) {
    static const std::vector<Opcode> all =
        rows_where([](const ir::OpInfo& row) { return row.signature <= Signature::Elect; });
    static const std::vector<Opcode> common =
        rows_where([](const ir::OpInfo& row) { return row.tier == ir::Tier::Arithmetic; });
    static const std::vector<Opcode> commonest{Opcode::Add, Opcode::Mul, Opcode::Sub, Opcode::Cast,
                                               Opcode::Cast};
    constexpr int attempts = 24;
    const std::vector<Opcode>& rows = *choose_.among({&commonest, &common, &common, &all, &all, &all, &all});
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const Opcode code = choose_.among(rows);
        const Signature signature = ir::info(code).signature;
        Scalar element = type.scalar;
        if (signature == Signature::Convert && choose_.one_in(2))
            element = rare_scalar(family::any);
        else if (signature == Signature::Complex)
            element = component_of(type.scalar);
        else if (signature == Signature::Part && choose_.one_in(2))
            element = type.scalar == Scalar::F32 ? Scalar::C32 : Scalar::C64;
        else if (signature == Signature::Convert || signature == Signature::Test ||
                 signature == Signature::Count)
            element = any_scalar();
        if (const std::optional<Type> found = subject(code, element, type);
            found && may_use(code, *found, flavour))
            return operation(code, *found, type, flavour, depth);
    }
    return leaf(type, flavour);
}

Term Generator::operation(Opcode code, Type subject, Type result, Flavour flavour, int depth) {
    const auto first = [&] { return value(subject, flavour, depth - 1); };
    const auto other = [&] { return second(subject, flavour, depth); };
    const auto lane = [&] {
        return choose_.one_in(3) ? few(flavour, subject.lanes) : number(choose_.below(subject.lanes));
    };
    switch (ir::info(code).signature) {
    case Signature::Shift:
        if (choose_.one_in(2)) break;
        return apply(code, {first(), number(choose_.below(bit_width(subject.scalar)), subject.scalar)});
    case Signature::Select: {
        const Type chooser = choose_.one_in(2) ? subject.with(Scalar::Bool) : Scalar::Bool;
        return apply(code, {value(chooser, flavour, depth - 1), first(), other()});
    }
    case Signature::Power:
        return apply(code, {first(), choose_.one_in(2) ? second(result.with(Scalar::I32), flavour, depth)
                                                       : few(flavour, 8).cast(Scalar::I32) - 4});
    case Signature::Convert:
        return term(code == Opcode::Cast ? build_.cast(first(), result)
                                         : build_.reinterpret(first(), result));
    case Signature::Splat: return term(build_.splat(value(subject.scalar, flavour, depth - 1), result.lanes));
    case Signature::Line: {
        ir::Values lanes(result.lanes);
        std::ranges::generate(lanes, [&] { return second(subject.scalar, flavour, 1); });
        return apply(code, std::move(lanes));
    }
    case Signature::Extract: return apply(code, {first(), lane()});
    case Signature::Insert: return apply(code, {first(), lane(), second(subject.scalar, flavour, depth)});
    case Signature::Shuffle: return shuffle(code, first(), depth);
    case Signature::Ballot: {
        const Term words = apply(code, {first()});
        return result.is_line() ? words : words.apply(Opcode::Extract, choose_.below(2));
    }
    default: break;
    }
    ir::Values operands;
    while (operands.size() < ir::info(code).arity)
        operands.push_back(operands.empty() ? first() : other());
    if (operands.size() > 1 && choose_.one_in(4)) std::swap(operands[0], operands[1]);
    return apply(code, std::move(operands));
}

/// Ops in a row on any type, each fed by the last. That is where promotion and contraction go wrong.
Term Generator::formula() {
    using enum Opcode;
    static const std::vector<Opcode> rows =
        rows_where([](const ir::OpInfo& row) { return row.signature <= Signature::Test; });
    const auto input = [&](Type type) {
        return load(readable(type, Varying), builtin(ir::Builtin::AbsolutePos, sample_.kernel.address));
    };
    Term result = input({rare_scalar(family::real | family::complex), choose_.one_in(8) ? lanes_ : 1});
    for (u32 steps = choose_.between(2, 5); steps > 0; --steps) {
        const Type type = result.value().type;
        const Opcode code =
            choose_.one_in(2) ? choose_.among(rows) : choose_.among({Add, Mul, Add, Mul, Sub, Div, Cast});
        if (!is_in(type.scalar, ir::info(code).families) || !may_use(code, type, Varying)) continue;
        if (code == Cast) {
            const Type wanted = type.with(rare_scalar(family::real | family::complex | family::minifloat));
            if (conversion_source(code, type.scalar, wanted)) result = term(build_.cast(result, wanted));
            continue;
        }
        ir::Values operands{result};
        while (operands.size() < ir::info(code).arity)
            operands.push_back(choose_.one_in(5) ? constant(type.scalar) : input(type));
        if (operands.size() > 1 && choose_.one_in(4)) std::swap(operands[0], operands[1]);
        result = apply(code, std::move(operands));
    }
    return result;
}

/// Reads only lanes that are there and active.
Term Generator::shuffle(Opcode code, Term shuffled, int depth) {
    if (scope_.unspecified && code != Opcode::PlaneBroadcast && choose_.one_in(2))
        return shuffled.apply(code, second(Scalar::U32, Varying, depth));
    if (flow() == Flow::Divergent && !scope_.unspecified) {
        if (!scope_.has(Opcode::PlaneShuffle)) return shuffled;
        const bool finds_first = scope_.has(Opcode::PlaneMask) && scope_.has(Scalar::U64);
        return shuffled.apply(Opcode::PlaneShuffle,
                              finds_first
                                  ? apply(Opcode::PlaneMask, {ir::boolean(true)}).apply(Opcode::TrailingZeros)
                                  : builtin(ir::Builtin::UnitPosPlane));
    }
    const u32 in_last_plane = (geometry_.cube_size() - 1) % geometry_.plane + 1;
    u32 bound = in_last_plane;
    if (code == Opcode::PlaneShuffleXor) bound = in_last_plane & -in_last_plane;
    if (code == Opcode::PlaneShuffleUp) bound = geometry_.plane;
    if (code == Opcode::PlaneShuffleDown && !geometry_.has_whole_planes()) bound = 1;
    if (code == Opcode::PlaneBroadcast || choose_.one_in(2))
        return shuffled.apply(code, number(choose_.below(bound)));
    return shuffled.apply(code, few(code == Opcode::PlaneShuffle ? any_flavour() : Uniform, bound - 1));
}

} // namespace cuberef::generate
