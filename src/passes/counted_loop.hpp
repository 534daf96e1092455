#pragma once

#include "ir/kernel.hpp"

#include <optional>

namespace cuberef::passes {

using Definitions = std::vector<const ir::Op*>;

/// The op that gives `value`, if it is a `code`.
inline const ir::Op* made_by(const Definitions& definitions, ir::Value value, ir::Opcode code) {
    const ir::Op* op = value.is_constant ? nullptr : definitions[value.id()];
    return op != nullptr && op->code == code ? op : nullptr;
}

/// What each iteration adds to the loop's argument at `place`, if that is all that it does to it.
std::optional<ir::Value> step_of(const ir::Op& loop, std::size_t place, const Definitions& definitions);

/// A loop that a unit leaves at the latest when an argument, by steps, has reached an end.
struct CountedLoop {
    /// The counter's place among the arguments.
    std::size_t place;
    ir::Value end;
    ir::Value step;
    /// The counter may also equal `end`.
    bool inclusive;
    const ir::Op* exit;
};

std::optional<CountedLoop> as_counted(const ir::Op& loop, const Definitions& definitions);

} // namespace cuberef::passes
