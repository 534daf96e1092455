#include "evaluator.hpp"

#include "geometry.hpp"
#include "meaning.hpp"

#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <utility>

namespace cuberef::test {
namespace {

using ir::Op;
using ir::Opcode;
using ir::Value;
using enum Opcode;

/// The active units, ascending.
using Units = std::vector<u32>;

Units joined(const Units& a, const Units& b) {
    Units both;
    std::ranges::merge(a, b, std::back_inserter(both));
    return both;
}

/// The units that have left the innermost loop, or its current round.
struct Exits {
    Units broken, continued;
};

/// A function with a stack of its own, which can stop in the middle.
class Fibre {
public:
    explicit Fibre(std::function<void()> body) : body_(std::move(body)) {
        getcontext(&own_);
        own_.uc_stack = {.ss_sp = stack_.get(), .ss_size = stack_bytes};
        own_.uc_link = &caller_;
        const auto start = [] {
            running->body_();
            running->has_ended_ = true;
        };
        makecontext(&own_, +start, 0);
    }

    /// Gives whether it has more to do.
    bool resume() {
        running = this;
        if (!has_ended_) swapcontext(&caller_, &own_);
        return !has_ended_;
    }

    static void pause() { swapcontext(&running->own_, &running->caller_); }

private:
    static constexpr std::size_t stack_bytes = 1 << 16;
    static inline Fibre* running = nullptr;

    std::function<void()> body_;
    std::unique_ptr<char[]> stack_ = std::make_unique_for_overwrite<char[]>(stack_bytes);
    ucontext_t own_{}, caller_{};
    bool has_ended_ = false;
};

class Cube {
public:
    /// `memories` has the parameters, and gets the arrays.
    Cube(const generate::Sample& sample, u32 number, std::vector<Bytes>& memories)
        : kernel_(sample.kernel), geometry_(sample.geometry), number_(number), size_(geometry_.cube_size()),
          memories_(memories), values_(kernel_.value_count), variables_(kernel_.variables.size()) {
        memories.resize(sample.inputs.size());
        for (const ir::Memory& array : std::span(kernel_.memories).subspan(memories.size())) {
            const u64 copies = array.space == ir::Space::Local ? size_ : 1;
            memories.push_back(array.space == ir::Space::Constant
                                   ? array.data
                                   : Bytes(copies * array.bytes(), std::byte{0xFF}));
        }
    }

    /// Each `group` of consecutive units takes its steps together.
    void run(u32 group) {
        std::deque<Fibre> groups;
        for (u32 first = 0; first < size_; first += group)
            groups.emplace_back([this, first, group] {
                Units units(std::min(group, size_ - first));
                std::iota(units.begin(), units.end(), first);
                Exits none;
                run(kernel_.body, units, none);
            });
        for (bool goes_on = true; std::exchange(goes_on, false);)
            for (Fibre& each : groups)
                goes_on |= each.resume();
    }

private:
    using Each = std::function<u64(u32 unit, u32 lane)>;

    /// A scalar is the same in every lane.
    u64 at(Value value, u32 unit, u32 lane = 0) const {
        return value.is_constant ? value.bits()
                                 : values_[value.id()][unit * value.type.lanes + lane % value.type.lanes];
    }

    void fill(std::vector<u64>& cells, u32 lanes, const Units& units, const Each& each) const {
        cells.resize(std::size_t{size_} * lanes);
        for (const u32 unit : units)
            for (u32 lane = 0; lane < lanes; ++lane)
                cells[unit * lanes + lane] = each(unit, lane);
    }

    void define(Value value, const Units& units, const Each& each) {
        fill(values_[value.id()], value.type.lanes, units, each);
    }

    Each lanes_of(Value value) const {
        return [this, value](u32 unit, u32 lane) { return at(value, unit, lane); };
    }

    /// Takes from `units` those for which it holds.
    static Units take(Units& units, const std::function<bool(u32)>& holds) {
        Units taken;
        std::ranges::copy_if(units, std::back_inserter(taken), holds);
        std::erase_if(units, holds);
        return taken;
    }

    /// All that the unit sees of the op's memory.
    std::span<std::byte> memory(const Op& op, u32 unit) {
        const ir::Memory& array = kernel_.memories[op.target];
        const std::span<std::byte> all = memories_[op.target];
        return array.space == ir::Space::Local ? all.subspan(unit * array.bytes(), array.bytes()) : all;
    }

    /// Gives the old value.
    u64 access(const Op& op, u32 unit, u32 lane) {
        const std::span<std::byte> bytes = memory(op, unit);
        const u64 index = at(op.operands[0], unit), width = size_of(op.type.scalar);
        if (index >= bytes.size() / op.type.bytes()) return 0;
        std::byte* const cell = &bytes[(index * op.type.lanes + lane) * width];
        u64 old = 0;
        std::memcpy(&old, cell, width);
        if (op.operands.size() == 1) return op.type.scalar == Scalar::Bool ? u64{old != 0} : old;
        u64 bits = at(op.operands[1], unit, lane);
        if (op.code == StoreLane) bits = bits == lane ? at(op.operands[2], unit) : old;
        if (const std::optional<Opcode> code = ir::atomic_arithmetic(op.code))
            bits = compute(*code, op.type.scalar, old, bits);
        else if (op.code == AtomicCompareSwap)
            bits = old == bits ? at(op.operands[2], unit, lane) : old;
        std::memcpy(cell, &bits, width);
        return old;
    }

    u64 reinterpreted(Value from, Scalar to, u32 unit, u32 lane) const {
        const u32 width = size_of(from.scalar());
        u64 bits = 0;
        for (u32 byte = (lane + 1) * size_of(to); byte-- > lane * size_of(to);)
            bits = bits << 8 | (at(from, unit, byte / width) >> (byte % width * 8) & 0xFF);
        return bits;
    }

    /// Of the lanes of `a`, or of their products with those of `b`.
    u64 sum(Value a, std::optional<Value> b, u32 unit) const {
        u64 total = 0;
        for (u32 lane = 0; lane < a.type.lanes; ++lane) {
            const u64 term =
                b ? compute(Mul, a.scalar(), at(a, unit, lane), at(*b, unit, lane)) : at(a, unit, lane);
            total = lane == 0 ? term : compute(Add, a.scalar(), total, term);
        }
        return total;
    }

    /// One lane of an op that involves one unit.
    u64 result(const Op& op, u32 unit, u32 lane) {
        const auto operand = [&](std::size_t i) {
            return i < op.operands.size() ? at(op.operands[i], unit, lane) : 0;
        };
        if (ir::is_access(op.code) || op.code == StoreLane) return access(op, unit, lane);
        if (op.code == Length) return memory(op, unit).size() / op.type.bytes();
        if (op.code == Get) return variables_[op.target][unit * op.result().type.lanes + lane];
        const Value first = op.operands[0];
        const Scalar type = first.scalar();
        const auto magnitude = [&] { return compute(Sqrt, type, sum(first, first, unit)); };
        switch (op.code) {
        case Cast: return convert(type, op.type.scalar, operand(0));
        case Reinterpret: return reinterpreted(first, op.type.scalar, unit, lane);
        case Splat: return operand(0);
        case MakeLine: return operand(lane);
        case Extract: return operand(1) < first.type.lanes ? at(first, unit, operand(1)) : 0;
        case Insert: return operand(operand(1) == lane ? 2 : 0);
        case LineSum: return sum(first, std::nullopt, unit);
        case Dot: return sum(first, op.operands[1], unit);
        case Magnitude: return magnitude();
        case Normalize: return compute(Div, type, operand(0), magnitude());
        default: return compute(op.code, type, operand(0), operand(1), operand(2));
        }
    }

    void plane_op(const Op& op, const Units& units) {
        const u32 width = geometry_.plane, lanes = op.result().type.lanes;
        const Value source = op.operands.empty() ? ir::boolean(true) : op.operands[0];
        for (Units rest = units; !rest.empty();) {
            const Units together =
                take(rest, [&, plane = rest[0] / width](u32 unit) { return unit / width == plane; });
            std::vector<std::function<u64(u64, u64)>> meanings;
            for (u32 lane = 0; lane < lanes; ++lane) {
                Plane plane(width);
                for (const u32 unit : together)
                    plane[unit % width] = at(source, unit, lane);
                meanings.push_back(across_plane(op.code, source.scalar(), plane));
            }
            define(op.result(), together, [&](u32 unit, u32 lane) {
                const u64 bits =
                    meanings[lane](unit % width, op.operands.size() > 1 ? at(op.operands[1], unit) : 0);
                if (op.code != PlaneBallot) return bits;
                return lane < 2 ? cut(Scalar::U32, bits >> 32 * lane) : 0;
            });
        }
    }

    /// An `If` or a `Switch`.
    Units choice(const Op& op, Units units, Exits& exits) {
        Units after;
        for (std::size_t i = 0; i < op.regions.size(); ++i) {
            const Units taken = take(units, [&](u32 unit) {
                return i + 1 == op.regions.size() ||
                       at(op.operands[0], unit) == (op.code == If ? 1 : op.operands[i + 1].bits());
            });
            const Units through = run(op.regions[i], taken, exits);
            for (std::size_t j = 0; j < op.results.size(); ++j)
                define(op.results[j], through, lanes_of(op.regions[i].yields[j]));
            after = joined(after, through);
        }
        return after;
    }

    Units loop(const Op& op, Units units) {
        const ir::Region& body = op.regions[0];
        const Value index = op.code == For ? body.arguments[0] : Value{};
        const auto with = [&](Opcode code, std::size_t operand, u32 unit) {
            return compute(code, index.scalar(), at(index, unit), at(op.operands[operand], unit));
        };
        if (op.code == For) define(index, units, lanes_of(op.operands[0]));
        Units done;
        while (!units.empty()) {
            Exits exits{take(units, [&](u32 unit) { return op.code == For && with(Ge, 1, unit) != 0; }), {}};
            units = run(body, units, exits);
            units = joined(units, exits.continued);
            done = joined(done, exits.broken);
            if (op.code == For) define(index, units, [&](u32 unit, u32) { return with(Add, 2, unit); });
        }
        return done;
    }

    /// Gives the units that go on to the next op.
    Units run(const Op& op, const Units& units, Exits& exits) {
        switch (op.code) {
        case If:
        case Switch: return choice(op, units, exits);
        case Loop:
        case For: return loop(op, units);
        case Break: exits.broken = joined(exits.broken, units); return {};
        case Continue: exits.continued = joined(exits.continued, units); return {};
        case Return: return {};
        case SyncCube:
        case SyncStorage: Fibre::pause(); break;
        case SyncPlane:
        case Free:
        case Print: break;
        case Declare:
        case Set:
            fill(variables_[op.target], op.operands[0].type.lanes, units, lanes_of(op.operands[0]));
            break;
        case Builtin:
            define(op.result(), units,
                   [&, of = builtin(geometry_, ir::builtin_names[op.target], kernel_.cluster)](
                       u32 unit, u32) { return of(number_, unit); });
            break;
        default:
            const Each each = [&](u32 unit, u32 lane) { return result(op, unit, lane); };
            if (ir::is_plane_op(op.code))
                plane_op(op, units);
            else if (std::vector<u64> dropped; op.results.empty())
                fill(dropped, op.type.lanes, units, each);
            else
                define(op.result(), units, each);
        }
        return units;
    }

    Units run(const ir::Region& region, Units units, Exits& exits) {
        for (auto op = region.ops.begin(); op != region.ops.end() && !units.empty(); ++op)
            units = run(*op, units, exits);
        return units;
    }

    const ir::Kernel& kernel_;
    const generate::Geometry& geometry_;
    u32 number_, size_;
    std::vector<Bytes>& memories_;
    /// By number, then unit, then lane.
    std::vector<std::vector<u64>> values_, variables_;
};

} // namespace

generate::Scope evaluated_scope() {
    generate::Scope scope;
    for (std::size_t i = 0; i < scalar_table.size(); ++i)
        if (!has_meaning(static_cast<Scalar>(i))) scope.remove(static_cast<Scalar>(i));
    for (const char* group : {"math", "matrices", "async"})
        scope.remove(group);
    return scope;
}

std::vector<Bytes> evaluate(const generate::Sample& sample, bool planes_take_turns) {
    std::vector<Bytes> memories;
    memories.reserve(sample.kernel.memories.size());
    for (const RawBuffer& input : sample.inputs)
        memories.emplace_back(input.bytes().begin(), input.bytes().end());
    const generate::Geometry& geometry = sample.geometry;
    for (u32 cube = 0; cube < geometry.cube_count(); ++cube)
        Cube(sample, cube, memories).run(planes_take_turns ? geometry.plane : geometry.cube_size());
    memories.resize(sample.inputs.size());
    return memories;
}

} // namespace cuberef::test
