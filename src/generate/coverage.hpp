#pragma once

#include "generate/scope.hpp"

namespace cuberef::generate {

/// Which ops a set of kernels holds, and on which element types.
class Coverage {
public:
    void add(const ir::Kernel& kernel);
    void add(const Coverage& other);
    void add(ir::Opcode code, Scalar type);

    bool has(ir::Opcode code, Scalar type) const;
    /// The types on which the op was seen. One without a type of its own is seen on u32.
    std::vector<Scalar> types_of(ir::Opcode code) const;

    struct Summary {
        std::size_t ops = 0, types = 0;
        /// Of an op that gives a value from its operands, and an element type that it accepts.
        std::size_t pairs = 0, possible_pairs = 0;
        /// What the table or the scope has, and no kernel did. Ops that only passes make are left out.
        std::vector<std::string> uncovered_ops, uncovered_types, uncovered_pairs;
    };
    Summary summary(const Scope& scope) const;

private:
    std::array<std::bitset<scalar_table.size()>, ir::op_table.size()> seen_{};
};

/// The element type that an op works on.
Scalar subject_of(const ir::Op& op);

} // namespace cuberef::generate
