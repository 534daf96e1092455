#include "check/probes/prober.hpp"

#include "ir/matrix.hpp"
#include "passes/cooperation.hpp"

#include <cmath>

namespace cuberef::check {
namespace {

class OperationProber final : public Prober {
public:
    OperationProber(Kernel& kernel, Sites& sites, const Plan& plan)
        : Prober(kernel, sites), plan_(plan),
          may_drift_(plan.reorders || contains(old_body(), [](const Op& op) {
                         return is_atomic(op.code) || is_async_op(op.code) || op.code == Opcode::Print;
                     })) {}

private:
    /// A loop around a barrier, and the variable that tells its iterations apart.
    struct CountedLoop {
        const Region* body;
        u32 iteration;
    };

    void rewrite_ops(const Region& region) override {
        if (!loops_.empty() && loops_.back().body == &region)
            builder().set(loops_.back().iteration, iteration() + 1);
        Prober::rewrite_ops(region);
    }

    Term iteration() {
        return term(loops_.empty() ? constant(Scalar::U64, 0) : builder().get(loops_.back().iteration));
    }

    void count_iterations(const Op& loop) {
        loops_.push_back(
            {loop.regions.data(), builder().declare("iteration", iteration() * u64{0x9E3779B97F4A7C15})});
        copy(loop);
        loops_.pop_back();
    }

    void rewrite(const Op& op) override {
        if (may_drift_ && (op.code == Opcode::For || op.code == Opcode::Loop) && passes::holds_barrier(op))
            return count_iterations(op);
        if (is_cube_barrier(op.code)) return cube_barrier(op, op.code);
        if (is_cmma(op.code) && kernel().fragments[op.target].scope == MatrixScope::Cube) {
            cube_barrier(op, Opcode::SyncCube);
            copy(op);
            return cube_barrier(op, Opcode::SyncCube);
        }
        if (!plan_.for_ledger) {
            if (op.code == Opcode::Declare && kernel().variables[op.target].starts_unwritten)
                return declare(op);
            find_faults(op);
        }
        copy(op);
        // Afterwards, since units that have waited for each other may come to it one by one.
        if (op.code == Opcode::SyncPlane) probe(site(Role::PlaneBarrier, op));
    }

    void cube_barrier(const Op& op, Opcode barrier) {
        probe(site(Role::BarrierArrival, op), loops_.empty() ? Values{} : Values{iteration()});
        builder().statement(barrier);
        probe({Role::BarrierDeparture, barrier, op.location});
    }

    /// The value comes from an array that nothing writes, and so is followed like any other unwritten one.
    void declare(const Op& op) {
        const Variable& variable = kernel().variables[op.target];
        const auto array = static_cast<u32>(kernel().memories.size());
        kernel().memories.push_back({variable.name, Space::Local, variable.type, 1, true});
        emit_like(op, {builder().load(array, constant(Scalar::U32, 0))});
    }

    void find_faults(const Op& op) {
        const Signature signature = info(op.code).signature;
        if (op.code == Opcode::Div || op.code == Opcode::Rem || op.code == Opcode::ModFloor)
            return division(op);
        if (op.code == Opcode::Cast) return cast(op);
        if (signature == Signature::Shift) return shift(op);
        if (signature == Signature::Extract || signature == Signature::Insert)
            return lane_index(op, op.operands[0].type);
        if (op.code == Opcode::StoreLane) return lane_index(op, op.type);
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

    void lane_index(const Op& op, Type line) {
        const u32 lanes = line.lanes;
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
    /// Where planes take turns, units can meet at one barrier in different iterations.
    bool may_drift_;
    std::vector<CountedLoop> loops_;
};

} // namespace

void probe_operations(Kernel& kernel, Sites& sites, const Plan& plan) {
    OperationProber(kernel, sites, plan).run();
}

} // namespace cuberef::check
