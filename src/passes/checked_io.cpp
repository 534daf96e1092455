#include "passes/checked_io.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

class CheckedIo final : public Rewriter {
public:
    CheckedIo(Kernel& kernel, Bounds bounds) : Rewriter(kernel), bounds_(bounds) {}

private:
    void rewrite(const Op& op) override {
        if (!is_access(op.code)) return copy(op);
        const Space space = kernel().memories[op.target].space;
        Op access = header_of(op);
        access.operands = mapped(op.operands);
        access.guarded = bounds_ != Bounds::Unchecked;
        if (space == Space::Global) access.operands[0] = buffer_index(op);
        access.results = op.results;
        bind(op.results, builder().append(std::move(access)));
    }

    Term buffer_index(const Op& op) {
        Term index = operand(op, 0);
        // Engines take a 32-bit index to mean that the buffer is within its reach.
        if (kernel().address == Scalar::U64) index = index.cast(Scalar::U64);
        if (bounds_ != Bounds::Clamp) return index;
        // For an empty buffer this wraps and limits nothing, which the guard then catches.
        return min(index, term(builder().length(op.target, op.type)).cast(index.scalar()) - 1);
    }

    Bounds bounds_;
};

} // namespace

void checked_io(Kernel& kernel, Bounds bounds) {
    CheckedIo(kernel, bounds).run();
}

} // namespace cuberef::passes
