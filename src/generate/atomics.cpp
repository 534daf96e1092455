// The order of atomics cannot show if a cell has one unit, or takes one commutative integer op whose results
// are dropped. Anything else needs `Scope::ordered_atomics`.
#include "generate/generator.hpp"

namespace cuberef::generate {

using enum Flavour;

std::optional<Type> Generator::atomic_type(bool is_integer_only) const {
    const unsigned families = is_integer_only ? family::integer : family::real;
    Scalar type = any_scalar(families);
    if (choose_.one_in(4)) type = rare_scalar(families);
    const auto suits = [&](Scalar element) { return element != Scalar::TF32 && scope_.has_atomics(element); };
    if (!suits(type)) type = Scalar::U32;
    if (!suits(type) || !scope_.has(Opcode::AtomicAdd)) return std::nullopt;
    return Type(type, choose_.one_in(8) && lanes_ <= 4 ? lanes_ : 1);
}

Opcode Generator::atomic_op(Scalar type, bool commutes) const {
    std::vector<Opcode> fitting{Opcode::AtomicAdd};
    for (std::size_t i = 0; i < ir::op_table.size(); ++i) {
        const auto code = static_cast<Opcode>(i);
        const bool orders_floats = is_float(type) && (code == Opcode::AtomicMin || code == Opcode::AtomicMax);
        if (ir::is_atomic(code) && scope_.has(code) && is_in(type, ir::info(code).families) &&
            (!commutes || ir::atomic_arithmetic(code)) &&
            (!orders_floats || scope_.features.float_atomic_min_max))
            fitting.push_back(code);
    }
    return choose_.among(fitting);
}

void Generator::atomic(Opcode code, const Array& array, Value index, bool keeps_result) {
    ir::Values operands{index};
    if (code == Opcode::AtomicCompareSwap && keeps_result && scope_.has(Opcode::AtomicLoad) &&
        !choose_.one_in(3))
        operands.push_back(build_.atomic(Opcode::AtomicLoad, array.memory, {index}).front());
    while (operands.size() < ir::info(code).arity)
        operands.push_back(second(array.type, any_flavour(), 2));
    const ir::Values old = build_.atomic(code, array.memory, std::move(operands));
    if (keeps_result && !old.empty()) name(old.front());
}

/// An atomic on cells that many units hit.
void Generator::count() {
    const bool in_shared = !in_scope_.counters.empty();
    if (!in_shared && (buffer_counters_.empty() || choose_.one_in(2))) {
        const bool ordered = scope_.ordered_atomics && choose_.one_in(2);
        const std::optional<Type> type = atomic_type(!ordered);
        if (!type) return let(false);
        buffer_counters_.push_back({add_output(*type, choose_.between(1, 40)),
                                    ordered ? std::nullopt : std::optional(atomic_op(type->scalar, true))});
    }
    const Counter counter = choose_.among(in_shared ? in_scope_.counters : buffer_counters_);
    const Opcode code =
        counter.code ? *counter.code : atomic_op(counter.array.type.scalar, choose_.one_in(2));
    const Term at = index(counter.array.length, any_flavour(), 1);
    atomic(code, counter.array, at, !counter.code && choose_.one_in(2));
}

void Generator::private_atomics() {
    const std::optional<Type> type = atomic_type(false);
    if (!type) return let(false);
    const Own own = spread(own_in_launch());
    const Array array = add_output(*type, own.count);
    for (u32 count = choose_.between(1, 2); count > 0; --count)
        atomic(atomic_op(type->scalar, false), array, own.index, true);
}

/// A shared array takes atomics from a block of statements, and is read after them.
void Generator::shared_counters() {
    const bool ordered = scope_.ordered_atomics && choose_.one_in(2);
    const std::optional<Type> type = atomic_type(!ordered);
    const std::optional<Array> array = type ? filled_shared(*type, choose_.between(1, 40)) : std::nullopt;
    if (!array) return branch();
    const Nesting outer = nesting_;
    nesting_.may_break = nesting_.may_return = false;
    ++nesting_.depth;
    inner_block([&] {
        in_scope_.counters.push_back(
            {*array, ordered ? std::nullopt : std::optional(atomic_op(array->type.scalar, true))});
        count();
    });
    nesting_ = outer;
    sync();
    in_scope_.readable.push_back(*array);
    name(load(*array, builtin(ir::Builtin::UnitPos) % array->length));
}

} // namespace cuberef::generate
