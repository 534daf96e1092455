#include "check/probes/prober.hpp"

#include "ir/matrix.hpp"

#include <cmath>

namespace cuberef::check {
namespace {

class OperationProber final : public Prober {
public:
    OperationProber(Kernel& kernel, Sites& sites, const Plan& plan) : Prober(kernel, sites), plan_(plan) {}

private:
    void rewrite(const Op& op) override {
        if (is_cube_barrier(op.code)) probe(site(Role::BarrierArrival, op));
        if (op.code == Opcode::SyncPlane) probe(site(Role::PlaneBarrier, op));
        if (!plan_.for_ledger) find_faults(op);
        copy(op);
        if (is_cube_barrier(op.code)) probe(site(Role::BarrierDeparture, op));
    }

    void find_faults(const Op& op) {
        const Signature signature = info(op.code).signature;
        if (op.code == Opcode::Div || op.code == Opcode::Rem || op.code == Opcode::ModFloor)
            return division(op);
        if (op.code == Opcode::Cast) return cast(op);
        if (signature == Signature::Shift) return shift(op);
        if (signature == Signature::Extract || signature == Signature::Insert) return lane_index(op);
        if (signature == Signature::Shuffle) return shuffle(op);
        if (is_matrix_op(op.code)) probe(site(Role::WholePlane, op));
    }

    void division(const Op& op) {
        const Scalar type = op.result().scalar();
        if (!is_integer(type)) return;
        for_each_lane(op.result().type, [&](Value lane) {
            const Term divisor = lane_of(mapped(op.operands[1]), lane);
            probe_if(equal(divisor, 0), site(Role::ZeroDivisor, op), {});
            // Narrow integers are divided in 32 bits, where nothing overflows.
            if (!is_signed(type) || bit_width(type) < 32) return;
            const Term is_least =
                equal(lane_of(mapped(op.operands[0]), lane), u64{1} << (bit_width(type) - 1));
            probe_if(is_least & equal(divisor, -1), site(Role::QuotientOverflow, op), {});
        });
    }

    void shift(const Op& op) {
        const Scalar type = op.result().scalar();
        for_each_lane(op.result().type, [&](Value lane) {
            const Term count = lane_of(mapped(op.operands[1]), lane);
            probe_if(count.reinterpret(unsigned_of_size(size_of(type))) >= bit_width(type),
                     site(Role::LongShift, op), [&] { return Values{count.cast(Scalar::U64)}; });
        });
    }

    void cast(const Op& op) {
        const Scalar from = op.operands[0].scalar();
        const Scalar to = op.type.scalar;
        if (!is_integer(to) || !is_in(from, family::floating | family::minifloat | family::packed)) return;
        const Value numbers = operand(op, 0).cast(from == Scalar::F64 ? from : Scalar::F32);
        const double end = std::ldexp(1.0, static_cast<int>(bit_width(to)) - (is_signed(to) ? 1 : 0));
        for_each_lane(numbers.type, [&](Value lane) {
            const Term number = lane_of(numbers, lane);
            const Term whole = number.apply(Opcode::Trunc);
            const Term reaches = whole >= (is_signed(to) ? -end : 0.0);
            probe_if(!(reaches & (whole < end)), site(Role::CastOutOfRange, op),
                     [&] { return bits_of(number.cast(Scalar::F64)); });
        });
    }

    void lane_index(const Op& op) {
        const u32 lanes = op.operands[0].type.lanes;
        if (op.operands[1].is_constant && op.operands[1].bits() < lanes) return;
        const Term lane = operand(op, 1);
        probe_if(lane >= lanes, site(Role::StrayLane, op), [&] { return Values{lane}; });
    }

    void shuffle(const Op& op) {
        const Term choice = operand(op, 1);
        // A source that is not there gives zero.
        Term idle = equal(choice.like(1).apply(op.code, choice), 0);
        if (op.code != Opcode::PlaneShuffleUp && op.code != Opcode::PlaneShuffleDown)
            idle = idle | (choice >= term(builder().builtin(Builtin::PlaneDim)));
        probe_if(idle, site(Role::IdleSource, op), [&] { return Values{choice}; });
    }

    const Plan& plan_;
};

} // namespace

void probe_operations(Kernel& kernel, Sites& sites, const Plan& plan) {
    OperationProber(kernel, sites, plan).run();
}

} // namespace cuberef::check
