#include "check/probes/prober.hpp"

#include "passes/async/barriers.hpp"

namespace cuberef::check {
namespace {

class AsyncProber final : public Prober {
public:
    AsyncProber(Kernel& kernel, Sites& sites, const Plan& plan) : Prober(kernel, sites), plan_(plan) {}

private:
    void rewrite(const Op& old) override {
        if (!is_async_op(old.code)) return copy(old);
        Op op = passes::header_of(old);
        op.operands = mapped(old.operands);
        if (takes_barrier(op.code)) access_barrier(op);
        if (is_copy(op.code)) {
            note(op, [&] { return ended_phases(op); });
            builder().append(op);
            probe(site(Role::CopyEnd, op));
        } else if (op.code == Opcode::BarrierArriveAndWait) {
            op.code = Opcode::BarrierArrive;
            op.operands.push_back(synchronise(op)[0]);
            op.code = Opcode::BarrierWait;
            synchronise(op);
        } else {
            bind(old.results, synchronise(op));
        }
    }

    Values synchronise(const Op& op) {
        Values token = builder().append(op);
        note(op, [&] {
            if (!token.empty()) return term(token[0]);
            // Later phases may happen to have ended too, but the wait does not promise that.
            if (op.code == Opcode::BarrierWait) return min(ended_phases(op), term(op.operands[1]) + 1);
            return ended_phases(op);
        });
        return token;
    }

    void note(const Op& op, const std::function<Term()>& phase) {
        if (!plan_.for_ledger && !is_copy(op.code)) return;
        Values operands;
        if (!op.operands.empty()) operands.push_back(op.operands[0]);
        if (plan_.for_ledger && takes_barrier(op.code)) operands.push_back(phase());
        probe(site(Role::Async, op), operands);
    }

    /// It reads the state that the barrier has yet to be lowered to, so the builder must not check it.
    Term ended_phases(const Op& op) {
        using namespace passes::async;
        const Memory& barriers = kernel().memories[op.target];
        const Opcode load = barriers.space == Space::Shared ? Opcode::AtomicLoad : Opcode::Load;
        const Term word = min(term(op.operands[0]), barriers.length) * u32{barrier_words} + u32{phase_word};
        return term(builder().append(
                        {.code = load, .type = Scalar::U64, .target = op.target, .operands = {word}},
                        {Scalar::U64})[0])
            .cast(Scalar::U32);
    }

    /// Initialising a barrier is a store to it, and any other use an atomic.
    void access_barrier(const Op& op) {
        const Memory& barriers = kernel().memories[op.target];
        const Term index = term(op.operands[0]);
        const Value length = constant(Scalar::U32, barriers.length);
        Site access = site(Role::StrayIndex, op);
        access.code = op.code == Opcode::BarrierInit ? Opcode::Store : Opcode::AtomicAdd;
        access.type = barriers.element;
        if (!plan_.for_ledger) probe_if(index >= length, access, [&] { return Values{index, length}; });
        if (barriers.space != Space::Shared) return;
        access.role = Role::Access;
        probe(access, op.code == Opcode::BarrierInit && plan_.for_ledger ? op.operands : Values{index});
    }

    const Plan& plan_;
};

} // namespace

void probe_asynchrony(Kernel& kernel, Sites& sites, const Plan& plan) {
    if (contains(kernel.body, [](const Op& op) { return is_async_op(op.code); }))
        AsyncProber(kernel, sites, plan).run();
}

} // namespace cuberef::check
