#pragma once

#include "passes/counted_loop.hpp"
#include "passes/range.hpp"

#include <set>

namespace cuberef::passes {

/// The range analysis of a kernel on core types. Ranges hold for the units that are active at each point, so
/// conditions narrow them for a while.
class Ranges {
public:
    using Table = std::vector<std::optional<Range>>;

    /// Calls `visit` with each op in order, ahead of those inside it. It may change the op for another that
    /// has the same results there. Gives the ranges by value number, as they are where each value is made.
    static Table walk(ir::Kernel& kernel, u32 units, const std::function<void(ir::Op&, Ranges&)>& visit = {});

    /// The numbers that the value's type may take it for.
    Range operator[](ir::Value value) const { return known(value).read_as(value.scalar()); }
    /// The same where it may wrap.
    Range known(ir::Value value) const;
    /// Whether every active unit's index is in range.
    bool is_inside(const ir::Op& access);
    /// How many times a unit may pass the loop's counted exit, if that has a bound.
    std::optional<Range> trips(const ir::Op& loop) const;
    const Definitions& definitions() const { return definitions_; }

private:
    /// An index, a buffer, and the size of the type in which the index is below the buffer's length.
    using Proof = std::tuple<u32, u32, unsigned>;
    using Narrowing = std::pair<ir::Value, Range>;
    class Scope;

    Ranges(const ir::Kernel& kernel, u32 units, const std::function<void(ir::Op&, Ranges&)>& visit);
    void visit(ir::Op& op);
    void branch(ir::Op& op);
    void loop(ir::Op& op);
    Range computed(const ir::Op& op, const std::function<Range(ir::Value)>& of_operand) const;
    Range refined(ir::Value value, unsigned depth);
    void narrow(ir::Value value, const Range& bounds, unsigned depth = 0);
    void assume(ir::Value condition, bool holds, unsigned depth = 0);
    void assume_order(ir::Value less, ir::Value greater, bool strict);
    void assume_unequal(ir::Value a, ir::Value b);

    const ir::Kernel& kernel_;
    u32 units_;
    const std::function<void(ir::Op&, Ranges&)>& visitor_;
    Definitions definitions_;
    Table ranges_;
    std::vector<Narrowing> undo_;
    std::set<Proof> inside_;
    std::vector<Proof> proofs_;
};

} // namespace cuberef::passes
