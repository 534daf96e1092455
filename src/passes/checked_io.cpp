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
        const Memory& memory = kernel().memories[op.target];
        Op access = header_of(op);
        access.operands = mapped(op.operands);
        access.guarded = bounds_ != Bounds::Unchecked;
        access.unchecked = false;
        access.unroll_factor = 1;
        Term index = operand(op, 0);
        // Engines take a 32-bit index to mean that the buffer is within its reach.
        if (memory.space == Space::Global && kernel().address == Scalar::U64) index = index.cast(Scalar::U64);
        if (memory.space == Space::Global && bounds_ == Bounds::Clamp && !op.unchecked)
            index = clamped(op, index);
        // A guard sees one piece, or one lane of an atomic, and the memory may end inside their line.
        const bool in_parts = op.unroll_factor > 1 || (is_atomic(op.code) && op.type.is_line());
        if (access.guarded && in_parts && memory.element.bytes() % whole_line(op).bytes() != 0)
            index = select(index / op.unroll_factor < length(op, index), index, value_mask(index.scalar()));
        access.operands[0] = index;
        access.results = op.results;
        bind(op.results, builder().append(std::move(access)));
    }

    static Type whole_line(const Op& op) {
        return {op.type.scalar, unsigned{op.type.lanes} * op.unroll_factor};
    }

    /// In whole lines.
    Term length(const Op& op, Term index) {
        return term(builder().length(op.target, whole_line(op))).cast(index.scalar());
    }

    // For an empty buffer this wraps and limits nothing, which the guard then catches.
    Term clamped(const Op& op, Term index) {
        const Term last = length(op, index) - 1;
        if (op.unroll_factor == 1) return min(index, last);
        const Term first = min(index / op.unroll_factor, last) * op.unroll_factor;
        return first + index % op.unroll_factor;
    }

    Bounds bounds_;
};

} // namespace

void checked_io(Kernel& kernel, Bounds bounds) {
    CheckedIo(kernel, bounds).run();
}

} // namespace cuberef::passes
