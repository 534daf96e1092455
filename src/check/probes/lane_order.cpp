#include "check/probes/prober.hpp"

namespace cuberef::check {
namespace {

class LaneReordering final : public passes::Rewriter {
public:
    using Rewriter::Rewriter;

private:
    void rewrite(const Op& op) override {
        if (!is_store(op.code) && !is_atomic(op.code)) return copy(op);
        const Term is_odd = equal(term(builder().builtin(Builtin::UnitPos)) & 1, 1);
        const auto side = [&] {
            builder().open();
            return builder().close(emit_like(op, mapped(op.operands)));
        };
        // The interpreter runs a branch's first side first.
        Region odd = side();
        bind(op.results, builder().if_(is_odd, std::move(odd), side()));
    }
};

} // namespace

void reorder_lanes(Kernel& kernel) {
    LaneReordering(kernel).run();
}

} // namespace cuberef::check
