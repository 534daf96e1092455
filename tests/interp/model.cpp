#include "model.hpp"

#include "ir/scalar_meaning.hpp"

#include <algorithm>
#include <span>

namespace cuberef::interp::testing {
namespace {

using ir::Op;
using ir::Opcode;
using ir::Value;
/// In ascending order.
using Units = std::vector<u32>;

bool holds_barrier(const Op& op) {
    return ir::contains(op, [](const Op& inner) { return ir::is_cube_barrier(inner.code); });
}

class Model {
public:
    Model(const passes::Lowered& lowered, std::vector<Bytes>& memories, u32 cube, u32 cubes)
        : lowered_(lowered), memories_(memories), units_(lowered.specialisation.units()),
          plane_(lowered.specialisation.plane), cube_(cube), cubes_(cubes),
          values_(lowered.kernel.value_count * units_) {}

    void run() {
        Units all;
        for (u32 unit = 0; unit < units_; ++unit)
            all.push_back(unit);
        region(lowered_.kernel.body, all, lowered_.order.planes, nullptr);
    }

private:
    u64& at(Value value, u32 unit) { return values_[value.id() * units_ + unit]; }
    u64 get(Value value, u32 unit) { return value.is_constant ? value.bits() : at(value, unit); }

    void assign(const ir::Values& to, std::span<const Value> from, const Units& active) {
        std::vector<u64> saved(to.size());
        for (const u32 unit : active) {
            for (std::size_t i = 0; i < to.size(); ++i)
                saved[i] = get(from[i], unit);
            for (std::size_t i = 0; i < to.size(); ++i)
                at(to[i], unit) = saved[i];
        }
    }

    Units where(Value condition, bool wanted, Units active) {
        std::erase_if(active, [&](u32 unit) { return (get(condition, unit) != 0) != wanted; });
        return active;
    }

    /// Returns the units that have not left `loop`.
    Units region(const ir::Region& body, Units active, bool by_plane, const Op* loop) {
        if (!by_plane) return together(body.ops, active, loop);
        for (auto first = body.ops.begin(); first != body.ops.end();) {
            const auto last = std::find_if(first, body.ops.end(), holds_barrier);
            Units staying;
            for (auto start = active.begin(); start != active.end();) {
                const auto end = std::lower_bound(start, active.end(), (*start / plane_ + 1) * plane_);
                std::ranges::copy(together({first, last}, {start, end}, loop), std::back_inserter(staying));
                start = end;
            }
            active = staying;
            if (last == body.ops.end()) break;
            together({last, 1}, active, loop);
            first = last + 1;
        }
        return active;
    }

    Units together(std::span<const Op> ops, Units active, const Op* loop) {
        for (const Op& op : ops) {
            const bool by_plane = lowered_.order.planes && holds_barrier(op);
            if (op.code == Opcode::If) {
                for (const bool taken : {true, false}) {
                    const ir::Region& arm = op.regions[taken ? 0 : 1];
                    assign(op.results, arm.yields,
                           region(arm, where(op.operands[0], taken, active), by_plane, nullptr));
                }
            } else if (op.code == Opcode::Loop) {
                const ir::Region& body = op.regions[0];
                assign(body.arguments, op.operands, active);
                for (Units inside = active; !inside.empty(); assign(body.arguments, body.yields, inside))
                    inside = region(body, inside, by_plane, &op);
            } else if (op.code == Opcode::BreakIf && loop != nullptr) {
                assign(loop->results, std::span(op.operands).subspan(1), where(op.operands[0], true, active));
                active = where(op.operands[0], false, active);
            } else if (ir::is_access(op.code)) {
                for (const u32 unit : active)
                    access(op, unit);
            } else if (!op.results.empty()) {
                for (const u32 unit : active)
                    at(op.result(), unit) = compute(op, unit, active);
            }
        }
        return active;
    }

    u64 compute(const Op& op, u32 unit, const Units& active) {
        const auto operand = [&](std::size_t i) {
            return i < op.operands.size() ? get(op.operands[i], unit) : 0;
        };
        const u32 plane_start = unit / plane_ * plane_;
        if (op.code == Opcode::Builtin) {
            if (op.builtin() == ir::Builtin::UnitPos) return unit;
            return op.builtin() == ir::Builtin::CubePosX ? cube_ : cubes_;
        }
        if (op.code == Opcode::Length) return memories_[op.target].size() / op.type.bytes();
        if (op.code == Opcode::PlaneShuffle) {
            const u32 source = plane_start + operand(1) % plane_;
            return std::ranges::binary_search(active, source) ? get(op.operands[0], source) : 0;
        }
        if (op.code == Opcode::PlaneMask) {
            u64 votes = 0;
            for (auto other = std::ranges::lower_bound(active, plane_start);
                 other != active.end() && *other < plane_start + plane_; ++other)
                votes |= get(op.operands[0], *other) << (*other - plane_start);
            return votes;
        }
        return ir::scalar_function(op)(operand(0), operand(1), operand(2));
    }

    void access(const Op& op, u32 unit) {
        Bytes& memory = memories_[op.target];
        const Scalar type = op.type.scalar;
        const u64 index = get(op.operands[0], unit);
        const bool inside = index < memory.size() / op.type.bytes();
        for (u32 lane = 0; lane < op.type.lanes; ++lane) {
            const u64 place = index * op.type.lanes + lane;
            const u64 old = inside ? element_at(memory, place, size_of(type)) : 0;
            if (!op.results.empty())
                at(op.results[lane], unit) =
                    is_signed(type) ? ir::sign_extend(type, old) & ir::value_mask(op.result().scalar()) : old;
            if (!inside || op.operands.size() == 1) continue;
            u64 value = get(op.operands[1 + lane], unit);
            if (const auto code = ir::atomic_arithmetic(op.code))
                value = ir::scalar_function(ir::as_arithmetic(*code), type, type)(old, value, 0);
            else if (op.code == Opcode::AtomicCompareSwap)
                value = old == value ? get(op.operands[2], unit) : old;
            set_element(memory, place, size_of(type), value);
        }
    }

    const passes::Lowered& lowered_;
    std::vector<Bytes>& memories_;
    u32 units_;
    u32 plane_;
    u32 cube_;
    u32 cubes_;
    std::vector<u64> values_;
};

} // namespace

std::vector<Bytes> run_model(const passes::Lowered& lowered, std::vector<Bytes> buffers, u32 cubes) {
    const std::size_t count = buffers.size();
    for (u32 cube = 0; cube < cubes; ++cube) {
        for (const ir::Memory& array : std::span(lowered.kernel.memories).subspan(count))
            buffers.push_back(array.space == ir::Space::Shared ? Bytes(array.bytes(), std::byte{0xFF})
                                                               : array.data);
        Model(lowered, buffers, cube, cubes).run();
        buffers.resize(count);
    }
    return buffers;
}

} // namespace cuberef::interp::testing
