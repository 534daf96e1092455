#include "expression_generator.hpp"

#include "meaning.hpp"

namespace cuberef::test {

using enum Flavour;

Expression literal(Scalar type, u64 bits) {
    return {Expression::Literal, type, {}, {}, cut(type, bits)};
}

Expression builtin(std::string name) {
    return {Expression::Builtin, Scalar::U32, std::move(name)};
}

Expression variable(const Visible& visible) {
    return {Expression::Variable, visible.type, visible.name};
}

Expression load(const Visible& array, Expression index) {
    return {Expression::Load, array.type, array.name, {std::move(index)}};
}

Expression cast(Expression value, Type type) {
    if (value.type == type) return value;
    return {Expression::Cast, type, {}, {std::move(value)}};
}

Expression binary(Expression left, const std::string& name, Expression right) {
    const bool compares = name == "<" || name == ">" || name.ends_with('=');
    return {Expression::Operator,
            compares ? left.type.with(Scalar::Bool) : left.type,
            name,
            {std::move(left), std::move(right)}};
}

Expression call(Type type, std::string name, std::vector<Expression> operands) {
    return {Expression::Call, type, std::move(name), std::move(operands)};
}

namespace {

Expression unary(std::string name, Expression operand) {
    return {Expression::Operator, operand.type, std::move(name), {std::move(operand)}};
}

} // namespace

Scalar ExpressionGenerator::any_scalar() const {
    using enum Scalar;
    return choose_.among({U32, U32, U32, U32, I32, I32, F32, F32, U64});
}

Type ExpressionGenerator::any_type() const {
    return choose_.one_in(3) ? line_of(any_scalar()) : any_scalar();
}

Flavour ExpressionGenerator::any_flavour() const {
    return choose_.among({Uniform, Affine, Varying, Varying, Varying});
}

Expression ExpressionGenerator::constant(Scalar type) const {
    if (type == Scalar::Bool) return literal(type, choose_.below(2));
    if (type == Scalar::F32) {
        return literal(type, std::bit_cast<u32>(
                                 choose_.among({0.0F, -0.0F, 1.0F, 1.0F, -1.0F, 2.0F, 0.5F, 0.1F, 3.0F,
                                                -7.25F, 20.0F, 1e-40F, 3e38F, 16777216.0F, 4294967296.0F})));
    }
    switch (choose_.below(12)) {
    case 0:
    case 1:
    case 2: return literal(type, choose_.below(5));
    case 3:
    case 4:
    case 5: return literal(type, 1U << choose_.below(8));
    case 6: return literal(type, (2U << choose_.below(7)) - 1);
    case 7:
        return literal(type, choose_.among({geometry_.cube_size(), geometry_.dim.x, geometry_.units()}) + 1 -
                                 choose_.below(3));
    case 8:
        return literal(type, choose_.one_in(2) ? choose_.near_power_of_two(bit_width(type))
                                               : 0 - u64{choose_.below(40)});
    case 9:
        return literal(type,
                       type == Scalar::I32 ? 0 - choose_.below(9) : choose_.below(geometry_.cube_size() + 1));
    default: return literal(type, choose_.below(40));
    }
}

/// Prefers recent names, so that values build on each other.
Visible* ExpressionGenerator::pick(std::vector<Visible>& scope, Type type, Flavour flavour) const {
    std::vector<Visible*> fitting;
    for (Visible& visible : scope)
        if (visible.type == type && (visible.flavour == flavour || flavour == Varying))
            fitting.push_back(&visible);
    if (fitting.empty()) return nullptr;
    const auto count = static_cast<u32>(fitting.size());
    const u32 first = choose_.below(count);
    Visible* chosen = fitting[std::max(first, choose_.below(count))];
    chosen->is_used = true;
    return chosen;
}

Expression ExpressionGenerator::position() const {
    return builtin(
        choose_.among({"UNIT_POS", "UNIT_POS", "UNIT_POS", "ABSOLUTE_POS", "ABSOLUTE_POS", "ABSOLUTE_POS",
                       "UNIT_POS_X", "UNIT_POS_X", "ABSOLUTE_POS_X", "UNIT_POS_Y", "ABSOLUTE_POS_Y",
                       "UNIT_POS_Z", "ABSOLUTE_POS_Z", "UNIT_POS_PLANE", "PLANE_POS"}));
}

Expression ExpressionGenerator::leaf(Scalar type, Flavour flavour) {
    if (!choose_.one_in(3))
        if (const Visible* visible = pick(variables, type, flavour)) return variable(*visible);
    if (flavour == Varying && choose_.one_in(2))
        if (const Visible* array = pick(arrays, type, flavour)) return load(*array, position());
    if (flavour != Uniform) return cast(position(), type);
    if (choose_.one_in(2)) return constant(type);
    if (choose_.one_in(5))
        return cast({Expression::Length, Scalar::U32, arrays[choose_.below(3)].name}, type);
    return cast(builtin(choose_.among({"CUBE_POS", "CUBE_POS", "CUBE_POS_X", "CUBE_POS_Y", "CUBE_POS_Z",
                                       "CUBE_DIM", "CUBE_DIM_X", "CUBE_DIM_Y", "CUBE_DIM_Z", "CUBE_COUNT",
                                       "CUBE_COUNT_X", "CUBE_COUNT_Y", "CUBE_COUNT_Z", "PLANE_DIM"})),
                type);
}

Expression ExpressionGenerator::second(Scalar type, Flavour flavour, int depth) {
    if (choose_.one_in(2)) return constant(type);
    return value(type, choose_.one_in(3) ? flavour : Uniform, depth - 1);
}

Expression ExpressionGenerator::affine(Scalar type, int depth) {
    if (choose_.one_in(6))
        return cast(value(choose_.among({Scalar::U32, Scalar::I32, Scalar::U64}), Affine, depth), type);
    Expression base = value(type, Affine, depth - 1);
    Expression uniform = second(type, Uniform, depth);
    switch (choose_.below(9)) {
    case 0: return binary(uniform, "-", base);
    case 1: return binary(base, "-", uniform);
    case 2: return binary(base, "*", uniform);
    case 3:
        return binary(base, "<<", literal(type, choose_.one_in(8) ? choose_.below(34) : choose_.below(4)));
    case 4: return binary(binary(base, "*", uniform), "+", cast(position(), type));
    case 5: return binary(base, choose_.among({"+", "-"}), value(type, Affine, depth - 1));
    default: return binary(base, "+", uniform);
    }
}

Expression ExpressionGenerator::integer(Scalar type, Flavour flavour, int depth) {
    Expression left = value(type, flavour == Varying && choose_.one_in(2) ? Affine : flavour, depth - 1);
    const auto right = [&] { return second(type, flavour, depth); };
    const auto with = [&](const char* name) { return binary(left, name, right()); };
    switch (choose_.below(12)) {
    case 0:
    case 1: return with(choose_.among({"+", "-", "*"}));
    case 2: {
        const char* name = choose_.among({"+", "+", "-", "*", "^"});
        return binary(value(type, flavour, depth - 1), name, left);
    }
    case 3:
    case 4:
    case 5: return with(choose_.among({"/", "%"}));
    case 6:
    case 7: return with(choose_.among({"&", "&", "^", "^", "|"}));
    case 8: {
        const char* name = choose_.among({">>", ">>", "<<"});
        return choose_.one_in(3) ? with(name) : binary(left, name, literal(type, choose_.below(6)));
    }
    case 9: return call(type, choose_.among({"min", "max", "min", "max", "mul_hi"}), {left, right()});
    case 10: return call(type, "clamp", {left, choose_.one_in(2) ? literal(type, 0) : right(), right()});
    default: break;
    }
    if (type == Scalar::I32 && !choose_.one_in(3))
        return choose_.one_in(2) ? unary("-", left) : call(type, "abs", {left});
    if (choose_.one_in(2)) return unary("!", left);
    return cast(call(Scalar::U32, choose_.among({"count_ones", "leading_zeros"}), {left}), type);
}

Expression ExpressionGenerator::floating(Flavour flavour, int depth) {
    constexpr Scalar type = Scalar::F32;
    const auto operand = [&] { return value(type, flavour, depth - 1); };
    const auto right = [&] { return second(type, flavour, depth); };
    Expression left = operand();
    switch (choose_.below(9)) {
    case 0: return call(type, "fma", {left, right(), operand()});
    case 1: return call(type, choose_.among({"min", "max"}), {left, right()});
    case 2: return call(type, choose_.among({"abs", "sqrt", "floor", "round"}), {left});
    case 3: return choose_.one_in(2) ? unary("-", left) : call(type, "clamp", {left, right(), right()});
    default: break;
    }
    const char* name = choose_.among({"+", "+", "-", "*", "*", "/"});
    return choose_.one_in(2) ? binary(right(), name, left) : binary(left, name, right());
}

Expression ExpressionGenerator::across_plane(Type type, int depth) {
    Expression operand = value(type, any_flavour(), depth - 1);
    switch (choose_.below(5)) {
    case 0:
    case 1: return call(type, choose_.among({"plane_sum", "plane_sum", "plane_min", "plane_max"}), {operand});
    case 2:
        // Under divergence, the model does not fix the order in which a float scan adds.
        if (type.scalar != Scalar::F32)
            return call(type, choose_.among({"plane_inclusive_sum", "plane_exclusive_sum"}), {operand});
        return call(type, "plane_broadcast", {operand, number(choose_.below(geometry_.plane))});
    case 3: return call(type, "plane_shuffle", {operand, value(Scalar::U32, any_flavour(), depth - 1)});
    default: break;
    }
    const char* name = choose_.among({"plane_shuffle_xor", "plane_shuffle_up", "plane_shuffle_down"});
    return call(type, name, {operand, second(Scalar::U32, Varying, depth)});
}

Expression ExpressionGenerator::line(Type type, Flavour flavour, int depth) {
    const auto operand = [&] { return line(type, flavour, depth - 1); };
    const auto line_or_scalar = [&] {
        return choose_.one_in(2) ? operand() : second(type.scalar, flavour, depth);
    };
    switch (depth <= 0 ? choose_.below(4) : choose_.below(12)) {
    case 0:
    case 1:
        if (const Visible* visible = pick(variables, type, flavour)) return variable(*visible);
        [[fallthrough]];
    case 2:
        if (const Visible* array = pick(arrays, type, Varying))
            return load(*array, index(array->length,
                                      flavour == Uniform ? Uniform : choose_.among({Affine, Affine, Varying}),
                                      depth - 1));
        break;
    case 3: break;
    case 4: return cast(line(type.with(any_scalar()), flavour, depth - 1), type);
    case 5: return call(type, choose_.among({"min", "max"}), {operand(), line_or_scalar()});
    case 6: {
        const Expression left = operand();
        return call(type, "select",
                    {choose_.one_in(2) ? binary(left, "<", line_or_scalar()) : condition(flavour, 0), left,
                     operand()});
    }
    case 7: return across_plane(type, depth);
    default: {
        const Expression left = operand();
        const char* name = choose_.among({"+", "+", "-", "*", "/", type.scalar == Scalar::F32 ? "*" : "^"});
        return binary(left, name, line_or_scalar());
    }
    }
    Expression built{Expression::Line, type};
    for (unsigned lane = 0; lane < type.lanes; ++lane)
        built.operands.push_back(leaf(type.scalar, choose_.one_in(3) ? Uniform : flavour));
    return built;
}

Expression ExpressionGenerator::value(Type whole, Flavour flavour, int depth) {
    if (whole.is_line()) return line(whole, flavour, depth);
    const Scalar type = whole.scalar;
    if (type == Scalar::Bool) return condition(flavour, depth);
    if (depth <= 0 || choose_.one_in(6)) return leaf(type, flavour);
    if (flavour == Affine && type != Scalar::F32) return affine(type, depth);
    switch (choose_.below(14)) {
    case 0:
    case 1:
    case 2:
        if (const Visible* array = pick(arrays, type, Varying))
            return load(*array,
                        index(array->length, flavour == Uniform ? Uniform : any_flavour(), depth - 1));
        break;
    case 3:
    case 4: return cast(value(choose_.one_in(8) ? Scalar::Bool : any_scalar(), flavour, depth - 1), type);
    case 5:
        return call(
            type, "select",
            {condition(flavour, depth - 1), value(type, flavour, depth - 1), second(type, flavour, depth)});
    case 6:
        if (flavour == Varying) return across_plane(type, depth);
        break;
    case 7:
        if (lanes_ == 1) break;
        return {Expression::Lane,
                type,
                {},
                {line(line_of(type), flavour, depth - 1),
                 choose_.one_in(4) ? binary(leaf(Scalar::U32, flavour), "%", number(lanes_ + 1))
                                   : number(choose_.below(lanes_))}};
    default: break;
    }
    return type == Scalar::F32 ? floating(flavour, depth) : integer(type, flavour, depth);
}

Expression ExpressionGenerator::index(u32 length, Flavour flavour, int depth) {
    Expression at = value(choose_.one_in(6) ? Scalar::U64 : Scalar::U32, flavour, depth);
    const Expression end = literal(at.type.scalar, length + choose_.among({0, 0, 0, 1}));
    switch (choose_.below(length < 16 ? 4 : 8)) {
    case 0:
    case 1: return binary(at, "%", end);
    case 2: {
        if (choose_.one_in(2)) return call(at.type, "min", {at, literal(at.type.scalar, end.bits - 1)});
        Expression moved = binary(cast(at, Scalar::I32), "-", literal(Scalar::I32, choose_.below(4)));
        return cast(
            call(Scalar::I32, "clamp", {moved, literal(Scalar::I32, 0), literal(Scalar::I32, end.bits - 1)}),
            at.type);
    }
    default: return at;
    }
}

Expression ExpressionGenerator::condition(Flavour flavour, int depth) {
    const auto compare = [&](const Expression& left, const Expression& right) {
        const char* name = choose_.among({"<", "<", "<", "<", ">=", ">=", "<=", ">", "==", "!="});
        return choose_.one_in(6) ? binary(right, name, left) : binary(left, name, right);
    };
    if (choose_.one_in(8))
        if (const Visible* visible = pick(variables, Scalar::Bool, flavour)) return variable(*visible);
    switch (depth <= 0 ? choose_.below(5) : choose_.below(12)) {
    case 0:
    case 1: {
        const Expression left = value(Scalar::U32, flavour, std::min(depth, 1));
        const Expression part = choose_.one_in(2) ? binary(left, "%", number(choose_.between(2, 5)))
                                                  : binary(left, "&", number(1U << choose_.below(6)));
        return binary(part, choose_.among({"==", "!=", "!="}), number(0));
    }
    case 2:
        if (flavour == Uniform) break;
        return compare(builtin("UNIT_POS"), number(choose_.below(geometry_.cube_size() + 2)));
    case 3:
    case 4:
    case 5: {
        const Scalar type = choose_.among({Scalar::U32, Scalar::U32, Scalar::U32, Scalar::I32, Scalar::U64});
        const Expression left = value(type, flavour == Uniform ? Uniform : Affine, depth);
        return compare(left, value(type, Uniform, depth - 1));
    }
    case 6:
    case 7: {
        const Expression left = condition(flavour, depth - 1);
        const char* name = choose_.among({"&&", "&&", "||", "||", "==", "&", "|", "^"});
        return binary(left, name, condition(flavour == Uniform ? Uniform : any_flavour(), depth - 1));
    }
    case 8: return unary("!", condition(flavour, depth - 1));
    case 9:
        if (flavour == Uniform) break;
        if (choose_.one_in(4)) return call(Scalar::Bool, "plane_elect", {});
        return call(Scalar::Bool, choose_.among({"plane_all", "plane_any"}), {condition(flavour, depth - 1)});
    default: break;
    }
    const Expression left = value(any_scalar(), flavour, depth);
    return compare(left, second(left.type.scalar, flavour, depth));
}

} // namespace cuberef::test
