#include "passes/atomic_order.hpp"

#include <map>

namespace cuberef::passes {

using namespace ir;

AtomicOrder atomic_order(const Kernel& kernel, const Specialisation& specialisation,
                         std::optional<u32> failure_log) {
    constexpr u32 any_buffer = ~u32{0};
    const std::vector<u32> uses = use_counts(kernel);
    std::map<u32, std::pair<Opcode, Type>> first_seen;
    AtomicOrder order;
    walk(kernel.body, [&](const Op& op) {
        if (!is_atomic(op.code) || op.target == failure_log) return;
        const bool global = kernel.memories[op.target].space == Space::Global;
        const std::pair kind(op.code == Opcode::AtomicSub ? Opcode::AtomicAdd : op.code, op.type);
        const bool alike =
            first_seen.try_emplace(global && specialisation.aliased ? any_buffer : op.target, kind)
                .first->second == kind;
        const bool commutes =
            op.code == Opcode::AtomicLoad ||
            (atomic_arithmetic(op.code) && is_integer(op.type.scalar) && uses[op.result().id()] == 0);
        if (alike && commutes) return;
        order.planes = true;
        order.cubes |= global;
    });
    return order;
}

} // namespace cuberef::passes
