#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Calls `visit(source, destination)` for each value that an If or Loop hands to one of its results or
/// arguments. `source` is a reference into the op.
template <class ControlOp, class Visitor>
void for_each_flow(ControlOp& op, Visitor visit) {
    const bool loops = op.code == ir::Opcode::Loop;
    for (auto& region : op.regions) {
        for (std::size_t i = 0; i < region.yields.size(); ++i) {
            if (loops) visit(op.operands[i], region.arguments[i]);
            visit(region.yields[i], loops ? region.arguments[i] : op.results[i]);
        }
        for (auto& exit : region.ops)
            if (exit.code == ir::Opcode::BreakIf)
                for (std::size_t i = 0; i < op.results.size(); ++i)
                    visit(exit.operands[1 + i], op.results[i]);
    }
}

} // namespace cuberef::passes
