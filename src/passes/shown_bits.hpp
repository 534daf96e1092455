#pragma once

#include "ir/kernel.hpp"

namespace cuberef::passes {

/// Whether the op's result is one of its operands, bit for bit.
inline bool passes_through(const ir::Op& op) {
    return op.code == ir::Opcode::Select || op.code == ir::Opcode::PlaneShuffle;
}

/// Where it can be seen which NaN a float is. It cannot in a shared array whose values only go into
/// arithmetic.
class ShownBits {
public:
    explicit ShownBits(const ir::Kernel& kernel);

    /// Whether the op lets its operands' bits be seen.
    bool by(const ir::Op& op) const;
    bool of(ir::Value value) const { return !value.is_constant && shown_[value.id()]; }

private:
    u32 first_memory_;
    /// For each value, and then for each memory.
    std::vector<bool> shown_;
};

} // namespace cuberef::passes
