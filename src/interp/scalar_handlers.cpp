#include "interp/handlers.hpp"

#include <algorithm>

namespace cuberef::interp {
namespace {

Next call_scalar(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = op.function(machine.scalar(op.a), machine.scalar(op.b), machine.scalar(op.c));
    return op.next();
}

template <class Function>
Next apply_scalar(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = Function{}(machine.scalar(op.a), machine.scalar(op.b));
    return op.next();
}

/// Indices and loop counters are spared a second call.
template <class T>
Handler unsigned_arithmetic(ir::Arithmetic op) {
    switch (op) {
    case ir::Arithmetic::Add: return apply_scalar<std::plus<T>>;
    case ir::Arithmetic::Sub: return apply_scalar<std::minus<T>>;
    case ir::Arithmetic::Mul: return apply_scalar<std::multiplies<T>>;
    case ir::Arithmetic::Lt: return apply_scalar<std::less<T>>;
    case ir::Arithmetic::Le: return apply_scalar<std::less_equal<T>>;
    default: return call_scalar;
    }
}

} // namespace

Next set_scalar(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = op.immediate;
    return op.next();
}

Next copy_scalar(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = machine.scalar(op.a);
    return op.next();
}

Handler scalar_arithmetic(ir::Arithmetic op, Scalar type) {
    if (type == Scalar::U32) return unsigned_arithmetic<u32>(op);
    return type == Scalar::U64 ? unsigned_arithmetic<u64>(op) : call_scalar;
}

Next call_library_once(const Instruction& op, Machine& machine) {
    const auto a = std::bit_cast<f64>(machine.scalar(op.a));
    const auto b = std::bit_cast<f64>(machine.scalar(op.b));
    f64 result = 0;
    op.library(&a, &b, &result, 1);
    machine.scalar(op.result) = std::bit_cast<u64>(result);
    return op.next();
}

Next cube_position(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = machine.cube[op.immediate];
    return op.next();
}

Next cube_count(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = machine.frame->cubes[op.immediate];
    return op.next();
}

Next make_view(const Instruction& op, Machine& machine) {
    const ViewSource& source = *op.source;
    engine::Binding memory{};
    if (source.space == ir::Space::Shared)
        memory = {machine.shared + source.place, source.bytes};
    else if (source.space == ir::Space::Constant)
        memory = {const_cast<std::byte*>(machine.constants) + source.place, source.bytes};
    else
        memory = machine.frame->bindings[source.place];
    machine.as<View>(op.result) = {memory.data, std::min(memory.bytes / source.element_bytes, source.reach)};
    return op.next();
}

Next view_length(const Instruction& op, Machine& machine) {
    machine.scalar(op.result) = machine.as<View>(op.a).count;
    return op.next();
}

Next find_base(const Instruction& op, Machine& machine) {
    const u32 unit = machine.mask(op.mask).lowest_unit();
    u64 value = op.a.size == 0 ? (machine.bits(op.a)[unit / word_units] >> unit % word_units) & 1
                               : machine.get(op.a, unit);
    if (op.pattern != nullptr) value = (value - op.pattern->offset(unit)) & op.pattern->value_mask;
    machine.scalar(op.result) = value;
    return op.next();
}

Next call_for_each_unit(const Instruction& op, Machine& machine) {
    machine.mask(op.mask).for_each_unit([&](u32 unit) {
        machine.set(op.result, unit,
                    op.function(machine.get(op.a, unit), machine.get(op.b, unit), machine.get(op.c, unit)));
    });
    return op.next();
}

Next call_library(const Instruction& op, Machine& machine) {
    const Mask& mask = machine.mask(op.mask);
    const u32 groups = op.a.step == 0 || op.b.step == 0 ? 1 : mask.last - mask.first;
    for (u32 group = mask.first; group < mask.last; group += groups) {
        const auto lanes = [&](Operand reg) { return reinterpret_cast<f64*>(machine.group(reg, group)); };
        op.library(lanes(op.a), lanes(op.b), lanes(op.result), groups * group_units);
    }
    return op.next();
}

} // namespace cuberef::interp
