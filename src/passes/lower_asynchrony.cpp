#include "passes/lower_asynchrony.hpp"

#include "passes/async/barriers.hpp"
#include "passes/async/copies.hpp"
#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

using namespace async;

class AsyncLowering final : public Rewriter {
public:
    AsyncLowering(Kernel& kernel, FailureLogLayout* failures, u32 log)
        : Rewriter(kernel), faults_(builder(), failures, log) {
        for (u32 i = 0; i < kernel.memories.size(); ++i) {
            Memory& memory = kernel.memories[i];
            if (memory.holds != Holds::Barriers) continue;
            const Value count = constant(Scalar::U32, memory.length);
            memory.holds = Holds::BarrierState;
            memory.length *= barrier_words;
            builder().set_location(memory.location);
            if (memory.space == Space::Local)
                repeat(builder(), count, [&](Term index) { Barrier(i, index, faults_).init(index.like(1)); });
        }
    }

private:
    void rewrite(const Op& old) override {
        if (!is_async_op(old.code)) return copy(old);
        Op op = header_of(old);
        op.operands = mapped(old.operands);
        if (takes_barrier(op.code)) return bind(old.results, at_barrier(op));
        if (op.code == Opcode::CopyAsync) emit_bulk_copy(builder(), op, faults_);
        if (op.code == Opcode::TmaStore) emit_tma_copy(builder(), op, faults_);
        // Every copy is over by now, so groups and the proxy fence have nothing to wait for.
    }

    Values at_barrier(const Op& op) {
        const auto argument = [&](std::size_t i) { return term(op.operands[i]); };
        const Barrier barrier(op.target, argument(0), faults_);
        const Term one = argument(0).like(1);
        switch (op.code) {
        case Opcode::BarrierInit: barrier.init(argument(1)); break;
        case Opcode::BarrierArrive: return {barrier.arrive(one)};
        case Opcode::BarrierArriveTx: barrier.expect_bytes(argument(2)); return {barrier.arrive(argument(1))};
        case Opcode::BarrierExpectTx:
            barrier.expect_bytes(argument(1));
            barrier.settle();
            break;
        case Opcode::BarrierWait: barrier.wait(argument(1)); break;
        case Opcode::BarrierWaitParity: barrier.wait_parity(argument(1)); break;
        case Opcode::BarrierArriveAndWait: barrier.wait(barrier.arrive(one)); break;
        case Opcode::CommitCopyAsync: break;
        case Opcode::MemcpyAsync:
        case Opcode::MemcpyAsyncCooperative: emit_bulk_copy(builder(), op, faults_); break;
        default:
            barrier.receive_bytes(
                (is_tma_copy(op.code) ? emit_tma_copy : emit_bulk_copy)(builder(), op, faults_));
            barrier.settle();
        }
        return {};
    }

    Faults faults_;
};

} // namespace

void lower_asynchrony(Kernel& kernel, FailureLogLayout* failures) {
    if (!contains(kernel.body, [](const Op& op) { return is_async_op(op.code); })) return;
    // A new parameter renumbers the arrays, which can only be done once plain accesses alone name them.
    const auto stand_in = static_cast<u32>(kernel.memories.size());
    kernel.memories.push_back({"failures", Space::Shared, Scalar::U64, 0, true});
    AsyncLowering(kernel, failures, stand_in).run();
    kernel.memories.pop_back();
    if (!failures || failures->faults.empty()) return;
    const u32 log = failure_parameter(kernel, *failures);
    walk(kernel.body, [&](Op& op) {
        if (is_atomic(op.code) && op.target == kernel.memories.size()) op.target = log;
    });
}

} // namespace cuberef::passes
