#include "jit/schedule.hpp"

#include "engine/executable.hpp"
#include "jit/gang_size.hpp"
#include "jit/vector_width.hpp"
#include "passes/cooperation.hpp"
#include "passes/counted_loop.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace cuberef::jit {
namespace {

using namespace ir;

/// A value is recomputed if the tree of ops behind it costs no more than this.
constexpr u32 recompute_budget = 40;
constexpr u32 scalar_cost = 1;
constexpr u32 vector_cost = 10;

u64 aligned(u64 bytes) {
    return (bytes + engine::scratch_alignment - 1) / engine::scratch_alignment * engine::scratch_alignment;
}

std::vector<Move> pair_up(std::span<const Value> sources, const Values& destinations) {
    std::vector<Move> moves;
    moves.reserve(destinations.size());
    for (std::size_t i = 0; i < destinations.size(); ++i)
        moves.push_back({sources[i], destinations[i]});
    return moves;
}

class Scheduler {
public:
    Scheduler(Schedule& schedule, const Target& target)
        : schedule_(schedule), kernel_(schedule.lowered.kernel), target_(target),
          facts_(kernel_.value_count) {}

    void run() {
        for (const Memory& memory : kernel_.memories)
            schedule_.array_offsets.push_back(memory.space == Space::Shared ? reserve(memory.bytes()) : 0);
        choose_tallies();
        Block body{schedule_.steps, {}};
        add_ops(body, kernel_.body, nullptr);
        flush(body);
        // Under a cube-level mask a skipped gang leaves its spills unwritten, so all must agree on gangs.
        if (diverges_)
            set_parts(schedule_.steps,
                      choose_parts(schedule_.lowered, schedule_.shapes, target_, schedule_.width, all_ops_));
    }

private:
    /// A cube-level region while it is being cut up.
    struct Block {
        Steps& steps;
        CubeMask mask;
        Segment pending{};
    };

    struct Facts {
        /// The segment that defines it, and the last that reads it. Segments count from 1.
        u32 defined_in = 0;
        u32 last_read_in = 0;
        const Steps* block = nullptr;
        u32 cost = 0;
    };

    Home& home(Value value) { return schedule_.homes[value.id()]; }
    bool is_uniform(Value value) const { return schedule_.shapes[value].is_uniform(); }
    u64 reserve(u64 bytes) {
        return std::exchange(schedule_.scratch_bytes, schedule_.scratch_bytes + aligned(bytes));
    }
    Slot new_slot(Scalar type) { return reserve(u64{schedule_.slot_units} * size_of(type)); }

    void choose_tallies() {
        constexpr u64 largest = u64{64} << 10;
        static_assert(engine::scratch_alignment % tally_block == 0);
        // A loop that may never end would keep the updates from a host that is waiting to see them.
        const auto is_open = [&](const Op& op) {
            return op.code == Opcode::Loop && !passes::as_counted(op, schedule_.definitions);
        };
        if (schedule_.lowered.order.cubes || schedule_.lowered.specialisation.aliased ||
            contains(kernel_.body, is_open))
            return;
        std::map<u32, const Op*> atomics;
        walk(kernel_.body, [&](const Op& op) {
            if (!is_access(op.code)) return;
            const Op*& alike = atomics.try_emplace(op.target, &op).first->second;
            if (!atomic_arithmetic(op.code)) alike = nullptr;
        });
        for (const auto& [number, atomic] : atomics) {
            const Memory& memory = kernel_.memories[number];
            if (atomic != nullptr && memory.space == Space::Global &&
                memory.bytes() >= atomic->type.bytes() && memory.bytes() <= largest)
                schedule_.tallies[number] = {atomic, reserve(memory.bytes())};
        }
    }

    /// Gives a value a home outside its segment.
    void keep(Value value) {
        if (schedule_.home(value) != Home::Gang) return;
        home(value) = is_uniform(value) ? Home::Cube : Home::Spilled;
        if (home(value) == Home::Spilled) schedule_.slots[value.id()] = new_slot(value.scalar());
    }

    void read(Value value) {
        if (value.is_constant) return;
        Facts& facts = facts_[value.id()];
        facts.last_read_in = segment_;
        if (facts.defined_in != 0 && facts.defined_in != segment_) keep(value);
    }

    /// Whether it is known at cube level before the pending segment starts.
    bool is_settled(Value value) const {
        return value.is_constant || (facts_[value.id()].defined_in != segment_ && is_uniform(value));
    }

    void add_ops(Block& block, const Region& region, const Control* loop) {
        for (const Op& op : region.ops) {
            if (op.code == Opcode::BreakIf)
                add_exit(block, op, *loop);
            else if (is_cube_barrier(op.code))
                flush(block);
            else if (passes::holds_barrier(op))
                op.code == Opcode::If ? add_branch(block, op) : add_loop(block, op);
            else if (!add_scalar(block, op) && !mark_recomputed(op))
                add_to_segment(block, op);
        }
    }

    bool add_scalar(Block& block, const Op& op) {
        const bool steady =
            is_pure(op.code) || (is_load(op.code) && !passes::may_change(kernel_.memories[op.target],
                                                                         schedule_.lowered.specialisation));
        if (!steady || !is_uniform(op.result()) ||
            !std::ranges::all_of(op.operands, [&](Value operand) { return is_settled(operand); }))
            return false;
        bool invariant = !schedule_.shapes[op.result()].changes;
        for (const Value operand : op.operands) {
            keep(operand);
            invariant &= operand.is_constant || facts_[operand.id()].block == nullptr;
        }
        for (const Value result : op.results) {
            home(result) = Home::Cube;
            if (!invariant) facts_[result.id()].block = &block.steps;
        }
        if (invariant)
            schedule_.invariants.push_back(&op);
        else
            block.steps.push_back({&op});
        return true;
    }

    bool mark_recomputed(const Op& op) {
        if (!is_pure(op.code) || info(op.code).tier == Tier::Library || is_uniform(op.result())) return false;
        u32 cost = schedule_.shapes[op.result()].is_affine_over(schedule_.width) ? scalar_cost : vector_cost;
        for (const Value operand : op.operands) {
            if (is_settled(operand)) continue;
            if (home(operand) != Home::Recomputed) return false;
            cost += facts_[operand.id()].cost;
        }
        if (cost > recompute_budget) return false;
        for (const Value operand : op.operands)
            keep(operand);
        home(op.result()) = Home::Recomputed;
        facts_[op.result().id()].cost = cost;
        return true;
    }

    void add_to_segment(Block& block, const Op& op) {
        read_all(op);
        for (const Value result : op.results)
            facts_[result.id()] = {.defined_in = segment_, .block = &block.steps};
        block.pending.ops.push_back(&op);
        all_ops_.push_back(&op);
    }

    void read_all(const Op& op) {
        for (const Value operand : op.operands)
            read(operand);
        for (const Region& region : op.regions) {
            for (const Op& inner : region.ops)
                read_all(inner);
            for (const Value yielded : region.yields)
                read(yielded);
        }
    }

    /// Ends the pending segment, and then makes `moves`.
    void flush(Block& block, const std::vector<Move>& moves = {}, bool blends = false) {
        Segment segment = std::exchange(block.pending, {});
        ScalarMoves scalars;
        for (const Move& move : moves) {
            keep(move.destination);
            if (home(move.destination) == Home::Cube) {
                keep(move.source);
                scalars.moves.push_back(move);
            } else if (!shares_slot(move)) {
                read(move.source);
                segment.moves.push_back(move);
            }
        }
        for (const MaskUpdate& update : segment.mask_updates)
            read(update.condition);
        if (!segment.ops.empty() || !segment.moves.empty() || !segment.mask_updates.empty()) {
            segment.mask = block.mask;
            segment.blends = blends;
            segment.parts =
                choose_parts(schedule_.lowered, schedule_.shapes, target_, schedule_.width, segment.ops);
            segment.least_parts = least_parts(schedule_.lowered, schedule_.width, segment.ops);
            segment.bound = bound_of(segment);
            block.steps.push_back({std::move(segment)});
        }
        if (!scalars.moves.empty()) block.steps.push_back({std::move(scalars)});
        ++segment_;
    }

    bool shares_slot(const Move& move) const {
        return schedule_.home(move.source) == Home::Spilled &&
               schedule_.slots.at(move.source.id()) == schedule_.slots.at(move.destination.id());
    }

    const Op* bound_of(const Segment& segment) const {
        if (segment.ops.size() != 1 || !segment.moves.empty() || !segment.mask_updates.empty())
            return nullptr;
        const Op& branch = *segment.ops[0];
        if (branch.code != Opcode::If || !branch.results.empty() || !branch.regions[1].ops.empty() ||
            branch.operands[0].is_constant)
            return nullptr;
        const Op& test = *schedule_.definitions[branch.operands[0].id()];
        if ((test.code != Opcode::Lt && test.code != Opcode::Le && test.code != Opcode::Eq) ||
            test.operands[0].is_constant)
            return nullptr;
        const Op& position = *schedule_.definitions[test.operands[0].id()];
        const bool by_unit = position.code == Opcode::Builtin && position.builtin() == Builtin::UnitPos;
        return by_unit && schedule_.home(test.operands[1]) == Home::Cube ? &test : nullptr;
    }

    /// Marks values that an If or Loop receives as belonging to no segment, and as not invariant.
    void receive(const Values& values, const Steps& steps) {
        for (const Value value : values) {
            keep(value);
            facts_[value.id()].block = &steps;
        }
    }

    Slot add_mask(Block& block, Value condition, bool wanted) {
        diverges_ = true;
        const Slot mask = new_slot(Scalar::Bool);
        block.pending.mask_updates.push_back({mask, condition, wanted});
        return mask;
    }

    void add_branch(Block& block, const Op& op) {
        Control control{&op, std::vector<Steps>(2)};
        if (is_uniform(op.operands[0]))
            keep(op.operands[0]);
        else
            control.masks = {add_mask(block, op.operands[0], true), add_mask(block, op.operands[0], false)};
        flush(block);
        for (std::size_t side = 0; side < 2; ++side) {
            Block inner{control.blocks[side], control.masks.empty() ? block.mask : control.masks[side]};
            add_ops(inner, op.regions[side], nullptr);
            flush(inner, pair_up(op.regions[side].yields, op.results), !control.masks.empty());
        }
        receive(op.results, block.steps);
        block.steps.push_back({std::move(control)});
    }

    void add_loop(Block& block, const Op& op) {
        const Region& body = op.regions[0];
        Control control{&op, std::vector<Steps>(1)};
        const auto splits = [&](const Op& exit) {
            return exit.code == Opcode::BreakIf && !is_uniform(exit.operands[0]);
        };
        if (std::ranges::any_of(body.ops, splits)) control.masks = {add_mask(block, boolean(true), true)};
        flush(block, pair_up(op.operands, body.arguments));
        receive(body.arguments, control.blocks[0]);

        Block inner{control.blocks[0], control.masks.empty() ? block.mask : control.masks[0]};
        add_ops(inner, body, &control);
        const std::vector<Move> next = pair_up(body.yields, body.arguments);
        for (const Move& move : next)
            update_in_place(move, body, inner);
        flush(inner, next);
        receive(op.results, block.steps);
        block.steps.push_back({std::move(control)});
    }

    /// Spills a loop's next value straight over its argument, if nothing reads the argument later.
    void update_in_place(const Move& move, const Region& body, const Block& block) {
        if (home(move.destination) != Home::Spilled || schedule_.home(move.source) != Home::Gang) return;
        const Facts& source = facts_[move.source.id()];
        if (source.block != &block.steps || source.defined_in < facts_[move.destination.id()].last_read_in ||
            std::ranges::contains(body.yields, move.destination))
            return;
        home(move.source) = Home::Spilled;
        schedule_.slots[move.source.id()] = schedule_.slots.at(move.destination.id());
    }

    void add_exit(Block& block, const Op& op, const Control& loop) {
        const std::vector<Move> moves = pair_up(std::span(op.operands).subspan(1), loop.op->results);
        Control control{&op, std::vector<Steps>(1), loop.masks};
        if (!loop.masks.empty()) {
            block.pending.mask_updates.push_back({loop.masks[0], op.operands[0], false});
            flush(block, moves, true);
        } else {
            keep(op.operands[0]);
            flush(block);
            for (const Move& move : moves)
                leave_in_place(move, loop.op->regions[0]);
            Block exit{control.blocks[0], block.mask};
            flush(exit, moves);
        }
        block.steps.push_back({std::move(control)});
    }

    /// A loop's only exit need not copy an argument: the result can be read where it lies.
    void leave_in_place(const Move& move, const Region& body) {
        if (schedule_.home(move.source) != Home::Spilled ||
            !std::ranges::contains(body.arguments, move.source) ||
            std::ranges::count(body.ops, Opcode::BreakIf, &Op::code) > 1)
            return;
        read(move.source);
        home(move.destination) = Home::Spilled;
        schedule_.slots[move.destination.id()] = schedule_.slots.at(move.source.id());
    }

    static void set_parts(Steps& steps, u32 parts) {
        for (Step& step : steps) {
            if (auto* segment = std::get_if<Segment>(&step.action)) segment->parts = parts;
            if (auto* control = std::get_if<Control>(&step.action))
                for (Steps& block : control->blocks)
                    set_parts(block, parts);
        }
    }

    Schedule& schedule_;
    const Kernel& kernel_;
    const Target& target_;
    std::vector<Facts> facts_;
    std::vector<const Op*> all_ops_;
    u32 segment_ = 1;
    bool diverges_ = false;
};

} // namespace

Schedule::Schedule(const passes::Lowered& source, const Target& target)
    : lowered(source), width(choose_width(source, target)),
      shapes(source.kernel, source.specialisation, width), slopes(passes::slopes_along_x(source.kernel)),
      definitions(ir::definitions(source.kernel)), use_counts(ir::use_counts(source.kernel)),
      homes(source.kernel.value_count), slot_units(std::bit_ceil(source.specialisation.units())) {
    Scheduler(*this, target).run();
}

} // namespace cuberef::jit
