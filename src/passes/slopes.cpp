#include "passes/slopes.hpp"

#include <algorithm>

namespace cuberef::passes {

using namespace ir;

std::optional<i64> Slopes::operator[](Value value) const {
    const auto found = value.is_constant ? slopes_.end() : slopes_.find(value.id());
    return found == slopes_.end() ? 0 : found->second;
}

std::optional<i64> Slopes::derived(const Op& op) const {
    if (std::ranges::all_of(op.operands, [&](Value operand) { return (*this)[operand] == 0; })) return 0;
    const Value last = op.operands.back();
    const std::optional<i64> a = (*this)[op.operands.front()];
    const std::optional<i64> b = (*this)[last];
    if (op.code == Opcode::Select) return b;
    if (!a || !b || !is_integer(last.scalar())) return std::nullopt;
    const auto wrapped = [&](u64 slope) { return sign_extend(last.scalar(), slope); };
    switch (op.code) {
    case Opcode::Add: return wrapped(static_cast<u64>(*a) + *b);
    case Opcode::Sub: return wrapped(static_cast<u64>(*a) - *b);
    case Opcode::Mul: return last.is_constant ? std::optional(wrapped(*a * last.bits())) : std::nullopt;
    case Opcode::Min:
    case Opcode::Max:
    case Opcode::Cast: return *a != 0 ? a : b;
    default: return std::nullopt;
    }
}

void Slopes::follow(const Region& region, const std::function<std::optional<i64>(const Op&)>& seeded) {
    walk(region, [&](const Op& op) {
        if (op.code == Opcode::Loop)
            for (std::size_t i = 0; i < op.operands.size(); ++i)
                set(op.regions[0].arguments[i], (*this)[op.operands[i]]);
        std::optional<i64> slope = seeded ? seeded(op) : std::nullopt;
        if (!slope && op.regions.empty()) slope = derived(op);
        for (const Value result : op.results)
            if (slope != 0) set(result, slope);
    });
}

Slopes slopes_along_x(const Kernel& kernel) {
    Slopes slopes;
    slopes.follow(kernel.body, [](const Op& op) {
        return op.code == Opcode::Builtin && op.builtin() == Builtin::CubePosX ? std::optional<i64>(1)
                                                                               : std::nullopt;
    });
    return slopes;
}

} // namespace cuberef::passes
