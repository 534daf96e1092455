#include "passes/lower_places.hpp"

#include "passes/loops.hpp"
#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

class PlaceLowering final : public Rewriter {
public:
    using Rewriter::Rewriter;

private:
    void rewrite(const Op& op) override {
        if (op.code == Opcode::StoreLane) return store_lane(op);
        if (op.code != Opcode::Free) copy(op);
    }

    // Other units may own the other lanes, so this stores one scalar. Its index is 64 bits wide, so that a
    // stray element cannot wrap back into the array.
    void store_lane(const Op& op) {
        Term element = operand(op, 0);
        if (element.scalar() == Scalar::U64) element = min(element, ~u64{0} / max_line_lanes);
        const Term lane = operand(op, 1);
        const Term first = element.cast(Scalar::U64) * op.type.lanes;
        const Term index = first + lane.cast(Scalar::U64);
        when(lane < op.type.lanes,
             [&] { builder().store(op.target, index, operand(op, 2), op.type.scalar); });
    }
};

} // namespace

void lower_places(Kernel& kernel) {
    if (contains(kernel.body,
                 [](const Op& op) { return op.code == Opcode::StoreLane || op.code == Opcode::Free; }))
        PlaceLowering(kernel).run();
}

} // namespace cuberef::passes
