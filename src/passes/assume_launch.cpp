#include "passes/assume_launch.hpp"

#include "passes/flows.hpp"
#include "passes/rewriter.hpp"
#include "passes/shapes.hpp"

#include <algorithm>

namespace cuberef::passes {
namespace {

using Kind = Question::Kind;

/// A larger buffer holds data, which the next launch is likely to change.
constexpr u64 largest_description = 1024;

/// By value number: whether it feeds an index, a condition or a divisor.
std::vector<bool> steering_values(const Kernel& kernel) {
    std::vector<Values> sources(kernel.value_count);
    Values pending;
    walk(kernel.body, [&](const Op& op) {
        for_each_flow(op,
                      [&](Value source, Value destination) { sources[destination.id()].push_back(source); });
        if (is_pure(op.code)) sources[op.result().id()] = op.operands;
        if (is_access(op.code) || op.code == Opcode::If || op.code == Opcode::BreakIf)
            pending.push_back(op.operands[0]);
        if (op.code == Opcode::Div || op.code == Opcode::Rem) pending.push_back(op.operands[1]);
    });
    std::vector<bool> steers(kernel.value_count);
    while (!pending.empty()) {
        const Value value = pending.back();
        pending.pop_back();
        if (value.is_constant || is_float(value.scalar()) || steers[value.id()]) continue;
        steers[value.id()] = true;
        pending.insert(pending.end(), sources[value.id()].begin(), sources[value.id()].end());
    }
    return steers;
}

void substitute(Region& region, const std::unordered_map<u32, Value>& constants) {
    const auto replace = [&](Values& values) {
        for (Value& value : values)
            if (const auto found = constants.find(value.id()); !value.is_constant && found != constants.end())
                value = found->second;
    };
    for (Op& op : region.ops) {
        replace(op.operands);
        for (Region& inner : op.regions)
            substitute(inner, constants);
    }
    replace(region.yields);
}

} // namespace

void assume_sizes(Kernel& kernel, const AskLaunch& ask) {
    std::vector<std::optional<u64>> sizes(kernel.memories.size());
    for (u32 i = 0; i < sizes.size(); ++i) {
        Memory& memory = kernel.memories[i];
        if (memory.space == Space::Global) sizes[i] = ask({.kind = Kind::Bytes, .which = i});
        if (const std::optional<u64> bytes = sizes[i]) memory.length = *bytes / memory.element.bytes();
    }
    const auto is_size = [](const Op& op) {
        return op.code == Opcode::Length || (op.code == Opcode::Builtin && op.builtin() != Builtin::UnitPos);
    };
    replace_ops(kernel, is_size, [&](Builder& builder, const Op& op, const std::vector<Term>&) -> Value {
        const Term asked(builder, builder.append(header_of(op), {op.result().type}).front());
        if (op.code == Opcode::Length) {
            const std::optional<u64> bytes = sizes[op.target];
            return bytes ? asked.like(*bytes / op.type.bytes()) : asked;
        }
        const std::optional<u64> count = ask({.kind = Kind::CubeCount, .which = op.target % 4 - 1});
        if (!count || *count == 0) return asked;
        if (op.builtin() > Builtin::CubePosZ) return asked.like(*count);
        // The limit changes no position, and gives it a range.
        return *count == 1 ? asked.like(0) : min(asked, *count - 1);
    });
}

bool assume_contents(Kernel& kernel, const Specialisation& specialisation, const AskLaunch& ask) {
    const auto describes = [&](const Op& op) {
        if (!is_load(op.code) || !is_integer(op.type.scalar) || !op.operands[0].is_constant) return false;
        const Memory& memory = kernel.memories[op.target];
        return memory.is_parameter() && !may_change(memory, specialisation) &&
               memory.bytes() <= largest_description &&
               op.operands[0].bits() < memory.bytes() / op.type.bytes();
    };
    if (!contains(kernel.body, describes)) return false;
    const std::vector<bool> steers = steering_values(kernel);
    std::unordered_map<u32, Value> constants;
    walk(kernel.body, [&](const Op& op) {
        if (!describes(op)) return;
        const Scalar stored = op.type.scalar;
        for (std::size_t lane = 0; lane < op.results.size(); ++lane) {
            const Value result = op.results[lane];
            if (!steers[result.id()]) continue;
            const u64 offset = op.operands[0].bits() * op.type.bytes() + lane * size_of(stored);
            if (const auto bits = ask({Kind::Contents, static_cast<u8>(size_of(stored)), op.target, offset}))
                constants[result.id()] =
                    constant(result.scalar(), is_signed(stored) ? sign_extend(stored, *bits) : *bits);
        }
    });
    substitute(kernel.body, constants);
    return !constants.empty();
}

} // namespace cuberef::passes
