#pragma once

#include "ir/kernel.hpp"

namespace cuberef::text {

/// Chooses the values that the printer writes where they are used, with no `let` of their own.
class Inlining {
public:
    explicit Inlining(const ir::Kernel& kernel);

    /// The op to write in place of the value, or null.
    const ir::Op* inlined(ir::Value value) const;
    bool is_inlined(const ir::Op& op) const { return op.results.size() == 1 && inlined(op.result()); }
    bool is_used(ir::Value value) const { return uses_[value.id()] > 0; }
    /// For an `If` that can be written `a && b` or `a || b`, the region that gives `b`; otherwise null.
    const ir::Region* short_circuit(const ir::Op& op) const;
    /// The op reads a scalar parameter, which is written as its name.
    bool reads_scalar_parameter(const ir::Op& op) const;

private:
    struct Candidate {
        const ir::Op* op = nullptr;
        const ir::Region* region = nullptr;
        /// How many effects come before it in its region.
        u32 effects = 0;
        u32 height = 0;
        /// It reads a variable or memory, so it cannot move past an effect.
        bool reads = false;
        bool inlined = false;
    };

    void choose(const ir::Region& region);
    /// Inlines what can be among `values`, and accounts for them in `user`.
    void absorb(const ir::Values& values, Candidate& user);

    const ir::Kernel& kernel_;
    std::vector<u32> uses_;
    std::vector<Candidate> candidates_;
};

} // namespace cuberef::text
