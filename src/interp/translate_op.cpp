// Chooses the instructions for each op that has no regions.

#include "interp/emitter.hpp"
#include "interp/handlers.hpp"
#include "interp/lanes.hpp"
#include "interp/translate.hpp"
#include "ir/typing.hpp"

#include <algorithm>

namespace cuberef::interp {
namespace {

using ir::Arithmetic;
using ir::Opcode;
using ir::Value;

class OpTranslator {
public:
    OpTranslator(Emitter& out, const ir::Op& op) : out_(out), op_(op) {}

    void translate() {
        if (ir::is_arithmetic(op_.code)) return arithmetic();
        if (info(op_.code).tier == ir::Tier::Library) return library();
        if (ir::is_load(op_.code)) return load();
        if (ir::is_store(op_.code)) return store();
        if (ir::is_atomic(op_.code)) return atomic();
        if (op_.code == Opcode::Builtin) return builtin();
        if (op_.code == Opcode::Probe) return probe();
        if (op_.code == Opcode::Length)
            return define_base(
                {.run = view_length, .a = out_.view(op_, ir::value_mask(op_.result().scalar()))});
        if (op_.code == Opcode::PlaneShuffle) return shuffle();
        if (op_.code == Opcode::PlaneMask)
            define(across_plane({.run = plane_mask, .a = out_.lanes(op_.operands[0])}, Scalar::U64));
        // That leaves the barriers, which units in lockstep have already met.
    }

private:
    /// An op with fewer operands repeats its last, so that a handler may read all three.
    Value operand(std::size_t i) const { return op_.operands[std::min(i, op_.operands.size() - 1)]; }
    const Held& held(std::size_t i) const { return out_.held(operand(i)); }
    bool all_operands(bool (Held::*test)() const) const {
        return std::ranges::all_of(op_.operands, [&](Value value) { return (out_.held(value).*test)(); });
    }
    void define(const Held& home) { out_.held(op_.result()) = home; }

    Instruction on_bases(Handler run) const { return {run, {}, held(0).base, held(1).base, held(2).base}; }
    Instruction on_lanes(Handler run) const {
        return {run, {}, out_.lanes(operand(0)), out_.lanes(operand(1)), out_.lanes(operand(2))};
    }

    /// Emits the step that computes `home`, for the whole launch if it `may_hoist` and that pays.
    Held compute(Step step, Held home, bool may_hoist) {
        if (may_hoist && out_.hoists(op_.operands, out_.storage(home.home()))) home.depth = launch_depth;
        step.instruction.result = home.home();
        out_.emit_at(home.depth, step);
        return home;
    }
    Held across_plane(const Instruction& instruction, Scalar type) {
        return compute({instruction}, out_.new_lanes(type), out_.all_active());
    }
    void define_base(const Instruction& instruction, const Pattern* pattern = nullptr) {
        define(compute({.instruction = instruction, .lane_by_lane = true}, out_.new_base(pattern), true));
    }
    /// What is made of values that repeat in every group is computed for one group.
    void define_lanes(Instruction instruction) {
        const Scalar type = op_.result().scalar();
        const bool repeats = type != Scalar::Bool && repeats_in_groups(instruction.a) &&
                             repeats_in_groups(instruction.b) && repeats_in_groups(instruction.c);
        if (repeats) instruction.mask = out_.first_group();
        define(compute({.instruction = instruction, .lane_by_lane = true},
                       repeats ? out_.new_group(type) : out_.new_lanes(type), true));
    }
    bool repeats_in_groups(Operand reg) const {
        return reg.is_one_group() || out_.storage(reg) == Storage::Scalar;
    }

    void builtin() {
        const auto axis_from = [&](ir::Builtin x) { return op_.target - static_cast<u64>(x); };
        if (op_.builtin() == ir::Builtin::UnitPos) {
            passes::Shape counting;
            for (unsigned bit = 0; bit < passes::unit_bits; ++bit)
                counting.step[bit] = i64{1} << bit;
            define_base({set_scalar}, out_.pattern(counting, Scalar::U32));
        } else if (op_.builtin() >= ir::Builtin::CubeCountX) {
            define_base({.run = cube_count, .immediate = axis_from(ir::Builtin::CubeCountX)});
        } else {
            define(compute({{.run = cube_position, .immediate = axis_from(ir::Builtin::CubePosX)}},
                           out_.new_base(), false));
        }
    }

    void library() {
        const bool uniform = all_operands(&Held::is_uniform);
        Instruction call = uniform ? on_bases(call_library_once) : on_lanes(call_library);
        call.library = ir::library_function(op_.code);
        uniform ? define_base(call) : define_lanes(call);
    }

    bool keeps_bits() const {
        const Scalar from = operand(0).scalar();
        const Scalar to = op_.result().scalar();
        if (op_.code != Opcode::Cast) return op_.code == Opcode::Reinterpret;
        return from == to || (is_integer(from) && is_integer(to) && size_of(from) == size_of(to));
    }

    void arithmetic() {
        if (keeps_bits()) return define(held(0));
        if (all_operands(&Held::has_base)) {
            Instruction call =
                on_bases(scalar_arithmetic(ir::as_arithmetic(op_.code), op_.operands.back().scalar()));
            call.function = ir::scalar_function(op_);
            if (all_operands(&Held::is_uniform)) return define_base(call);
            if (const passes::Shape shape = out_.shape(op_.result()); shape.opaque == 0)
                return define_base(call, out_.pattern(shape, op_.result().scalar()));
            if (const auto comparison = counter_comparison()) return define_lanes(*comparison);
        }
        define_lanes(op_.code == Opcode::Cast ? cast_lanes() : arithmetic_lanes());
    }

    std::optional<Instruction> counter_comparison() const {
        if ((op_.code != Opcode::Lt && op_.code != Opcode::Le) || !is_integer(operand(0).scalar())) return {};
        const bool swapped = held(0).is_uniform();
        const Held& counter = held(swapped ? 1 : 0);
        const Held& bound = held(swapped ? 0 : 1);
        if (!counter.pattern->counts_units || !bound.is_uniform()) return {};
        const Scalar type = operand(0).scalar();
        const Threshold threshold{static_cast<u8>(bit_width(type)), is_signed(type),
                                  (op_.code == Opcode::Le) != swapped, swapped};
        return Instruction{
            .run = compare_counter, .a = counter.base, .b = bound.base, .threshold = threshold};
    }

    /// Falls back on the scalar meaning where there is no `kernel`.
    Instruction with_kernel(Handler kernel) const {
        Instruction call = on_lanes(kernel != nullptr ? kernel : call_for_each_unit);
        call.function = ir::scalar_function(op_);
        return call;
    }

    Instruction arithmetic_lanes() const {
        const Arithmetic code = ir::as_arithmetic(op_.code);
        const Scalar type = op_.operands.back().scalar();
        if (type == Scalar::Bool) return on_lanes(bit_arithmetic(code));
        if (held(1).is_uniform())
            if (const Handler kernel = lane_arithmetic_by_scalar(code, type))
                return {kernel, {}, out_.lanes(operand(0)), held(1).base};
        return with_kernel(lane_arithmetic(code, type));
    }

    Instruction from_bool(Operand bits, Scalar to) const {
        return {lane_arithmetic(Arithmetic::Select, to),
                {},
                bits,
                out_.lanes(ir::number(to, 1)),
                out_.lanes(ir::constant(to, 0))};
    }
    Instruction to_bool(Operand lanes, Scalar from) const {
        return {lane_arithmetic(Arithmetic::Ne, from), {}, lanes, out_.lanes(ir::constant(from, 0))};
    }

    Instruction cast_lanes() const {
        const Scalar from = operand(0).scalar();
        const Scalar to = op_.result().scalar();
        if (from == Scalar::Bool) return from_bool(out_.lanes(operand(0)), to);
        if (to == Scalar::Bool) return to_bool(out_.lanes(operand(0)), from);
        return with_kernel(lane_cast(from, to));
    }

    void shuffle() {
        const Scalar type = op_.result().scalar();
        Instruction moved = on_lanes(lane_moves(std::max(size_of(type), 4U)).shuffle);
        if (type != Scalar::Bool) return define(across_plane(moved, type));
        const auto here = [&](const Instruction& instruction, Scalar made) {
            return compute({instruction}, out_.new_lanes(made), false);
        };
        moved.a = here(from_bool(moved.a, Scalar::U32), Scalar::U32).lanes;
        define(here(to_bool(here(moved, Scalar::U32).lanes, Scalar::U32), Scalar::Bool));
    }

    /// Has the view, and the lanes of the operands after the index.
    Step access_step() const {
        Access& access = out_.program().accesses.emplace_front(Access{op_.code, op_.type});
        for (std::size_t i = 1; i < op_.operands.size(); ++i)
            access.values.push_back(out_.lanes(operand(i)));
        const u64 reach = operand(0).type == Scalar::U32 ? u64{1} << 32 : ~u64{0};
        return {.instruction = {.a = out_.view(op_, reach), .access = &access}, .access = &access};
    }

    Step move_step() const {
        Step step = access_step();
        const Held& index = held(0);
        step.instruction.b = index.home();
        step.access->pattern = index.pattern;
        step.instruction.run = index.is_uniform() ? uniform_access(*step.access)
                                                  : lane_access(*step.access, operand(0).type.bytes());
        return step;
    }

    const ir::Memory& memory() const { return out_.lowered().kernel.memories[op_.target]; }

    void load() {
        Step step = move_step();
        const Held index = held(0);
        const Scalar type = op_.result().scalar();
        const bool repeats = index.pattern != nullptr ? index.pattern->repeats : index.home().is_one_group();
        if (repeats) step.instruction.mask = out_.first_group();
        for (const Value result : op_.results) {
            Held& home = out_.held(result);
            if (index.is_uniform())
                home = out_.new_base();
            else
                home = repeats ? out_.new_group(type) : out_.new_lanes(type);
            step.access->values.push_back(home.home());
        }
        const bool hoisted =
            !passes::may_change(memory(), out_.lowered().specialisation) &&
            out_.hoists(op_.operands, out_.storage(step.access->values[0]), op_.results.size());
        const u32 depth = hoisted ? launch_depth : out_.depth();
        for (const Value result : op_.results)
            out_.held(result).depth = depth;
        out_.emit_at(depth, step);
    }

    void store() { out_.emit(move_step()); }

    void atomic() {
        Step step = access_step();
        const Scalar held = ir::widened(op_.type.scalar);
        if (const auto code = ir::atomic_arithmetic(op_.code))
            step.access->combine = ir::scalar_function(ir::as_arithmetic(*code), held, held);
        step.instruction.b = out_.lanes(operand(0));
        step.instruction.run =
            atomic_access(*step.access, memory().space == ir::Space::Shared || out_.lowered().order.cubes);
        const Held old = compute(step, out_.new_lanes(held), false);
        if (!op_.results.empty()) define(old);
    }

    void probe() {
        Access& access = out_.program().accesses.emplace_front(Access{.code = op_.code, .probe = op_.target});
        for (const Value value : op_.operands)
            access.values.push_back(out_.lanes(value));
        const Step step{.instruction = {.run = call_observer, .access = &access}, .access = &access};
        if (op_.results.empty()) return out_.emit(step);
        define(compute(step, out_.new_lanes(op_.result().scalar()), false));
    }

    Emitter& out_;
    const ir::Op& op_;
};

} // namespace

void translate_op(Emitter& out, const ir::Op& op) {
    OpTranslator(out, op).translate();
}

} // namespace cuberef::interp
