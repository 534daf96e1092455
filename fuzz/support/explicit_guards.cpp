#include "support/explicit_guards.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::harness {
namespace {

using namespace ir;

class Guarder final : public passes::Rewriter {
public:
    using Rewriter::Rewriter;

private:
    void rewrite(const Op& op) override {
        if (!is_access(op.code) && op.code != Opcode::StoreLane) return copy(op);
        Builder& build = builder();
        const Term length = term(build.length(op.target, op.type)).cast(Scalar::U64);
        const Term is_inside = operand(op, 0).cast(Scalar::U64) < length;
        const u32 result = build.declare("result", build.zero(op.type));
        build.open();
        for (const Value value : emit_like(op, mapped(op.operands)))
            build.set(result, value);
        build.if_(is_inside, build.close());
        if (!op.results.empty()) bind(op.result(), build.get(result));
    }
};

} // namespace

Kernel with_explicit_guards(Kernel kernel) {
    Guarder(kernel).run();
    return kernel;
}

} // namespace cuberef::harness
