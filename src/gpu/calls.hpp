#pragma once

#include "ir/builder.hpp"

namespace cuberef::gpu {

/// A call to a function of the emitted code. Passes keep a probe in its place and convert its types without
/// looking inside, which is all that a call needs.
inline constexpr ir::Opcode call_code = ir::Opcode::Probe;

struct Callee {
    std::string name;
    /// It reads what the units have published, and first takes the slots that hold it.
    bool exchanges = false;

    friend bool operator==(const Callee&, const Callee&) = default;
};

/// The functions that a kernel's calls name by their `target`.
class Callees {
public:
    /// Several results come back through pointers after the operands.
    ir::Values call(ir::Builder& builder, const Callee& callee, ir::Values operands,
                    const ir::Types& results) {
        std::size_t number = 0;
        while (number < known_.size() && known_[number] != callee)
            ++number;
        if (number == known_.size()) known_.push_back(callee);
        return builder.append(
            {.code = call_code, .target = static_cast<u32>(number), .operands = std::move(operands)},
            results);
    }

    const Callee& of(const ir::Op& call) const { return known_[call.target]; }

private:
    std::vector<Callee> known_;
};

} // namespace cuberef::gpu
