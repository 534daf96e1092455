#include "passes/counted_loop.hpp"

#include <algorithm>

namespace cuberef::passes {

using namespace ir;

std::optional<Value> step_of(const Op& loop, std::size_t place, const Definitions& definitions) {
    const Value argument = loop.regions[0].arguments[place];
    const Op* next = made_by(definitions, loop.regions[0].yields[place], Opcode::Add);
    if (next == nullptr || !is_integer(argument.scalar())) return std::nullopt;
    if (next->operands[0] == argument) return next->operands[1];
    return next->operands[1] == argument ? std::optional(next->operands[0]) : std::nullopt;
}

std::optional<CountedLoop> as_counted(const Op& loop, const Definitions& definitions) {
    const Values& arguments = loop.regions[0].arguments;
    for (const Op& exit : loop.regions[0].ops) {
        if (exit.code != Opcode::BreakIf || exit.operands[0].is_constant) continue;
        const Op& test = *definitions[exit.operands[0].id()];
        if (test.code != Opcode::Le && test.code != Opcode::Lt) continue;
        const std::size_t place = std::ranges::find(arguments, test.operands[1]) - arguments.begin();
        if (place == arguments.size()) continue;
        if (const std::optional<Value> step = step_of(loop, place, definitions))
            return CountedLoop{place, test.operands[0], *step, test.code == Opcode::Lt, &exit};
    }
    return std::nullopt;
}

} // namespace cuberef::passes
