// Runs a sample one cube at a time. All units of a cube take each step together, under a mask.
#include "meaning.hpp"
#include "sample.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace cuberef::test {
namespace {

/// One scalar for each unit of the cube.
using Column = std::vector<u64>;
/// The active units, ascending.
using Units = std::vector<u32>;

constexpr unsigned most_steps_per_cube = 4000;

Units where(Units units, const Column& condition, bool wanted) {
    std::erase_if(units, [&](u32 unit) { return (condition[unit] != 0) != wanted; });
    return units;
}

Units joined(const Units& a, const Units& b) {
    Units both;
    std::ranges::merge(a, b, std::back_inserter(both));
    return both;
}

struct Visit {
    u32 cube, unit;
    /// How many barriers its cube had passed.
    std::size_t time;
};

/// A scalar in memory, with what has touched it since its last plain write.
struct Cell {
    u64 bits = 0;
    std::vector<Visit> write{}, reads{}, atomics{};
};

struct Array {
    const Memory* memory = nullptr;
    u64 length = 0;
    /// A local array has all of its elements for each unit.
    std::vector<Cell> cells{};
};

struct Barrier {
    Units units;
    bool within_planes;
};

/// The units that have left the innermost loop, or its current round.
struct Exits {
    Units broken, continued;
};

/// A plane's values, where the inactive units have none.
using Plane = std::vector<std::optional<u64>>;

std::optional<u64> butterfly(std::span<const std::optional<u64>> lanes, const Meaning& combine) {
    if (lanes.size() == 1) return lanes[0];
    const auto low = butterfly(lanes.first(lanes.size() / 2), combine);
    const auto high = butterfly(lanes.last(lanes.size() / 2), combine);
    if (low && high) return combine(*low, *high, 0);
    return low ? low : high;
}

/// What the plane op gives in lane `self`, as a function of that and of its second operand.
std::function<u64(u64 self, u64 operand)> plane_meaning(const std::string& name, Scalar type,
                                                        const Plane& plane) {
    static const std::map<std::string, std::string> reductions{{"plane_sum", "+"},
                                                               {"plane_min", "min"},
                                                               {"plane_max", "max"},
                                                               {"plane_all", "&"},
                                                               {"plane_any", "|"}};
    const auto from = [&plane](u64 lane) { return plane[lane % plane.size()].value_or(0); };
    if (reductions.contains(name)) {
        u64 result = butterfly(plane, meaning_of(reductions.at(name), type)).value_or(0);
        // A lone NaN comes out canonical, like one that was added to something.
        result = meaning_of("min", type)(result, result, 0);
        return [result](u64, u64) { return result; };
    }
    if (name == "plane_elect") {
        const u64 first =
            std::ranges::find_if(plane, [](auto lane) { return lane.has_value(); }) - plane.begin();
        return [first](u64 self, u64) { return self == first; };
    }
    if (name.ends_with("clusive_sum")) {
        return [=, inclusive = name == "plane_inclusive_sum"](u64 self, u64) {
            u64 sum = 0;
            for (u64 lane = 0; lane < self + inclusive; ++lane)
                sum += from(lane);
            return cut(type, sum);
        };
    }
    if (name == "plane_shuffle_xor") return [=](u64 self, u64 mask) { return from(self ^ mask); };
    if (name == "plane_shuffle_up" || name == "plane_shuffle_down") {
        // As on NVIDIA's cards, the distance counts modulo 32, or a wider plane's width.
        return [=, up = name.ends_with("up"), width = plane.size()](u64 self, u64 distance) {
            distance %= std::max<u64>(width, 32);
            const u64 source = up ? self - distance : self + distance;
            return from(source < width ? source : self);
        };
    }
    return [=](u64, u64 source) { return from(source); };
}

class Evaluator {
public:
    Evaluator(const Sample& sample, const Contents& parameters)
        : sample_(sample), size_(sample.geometry.cube_size()) {
        for (const Memory& memory : sample.memories) {
            if (!parameters.contains(memory.name)) continue;
            const std::vector<u64>& values = parameters.at(memory.name);
            Array& array = arrays_[memory.name] = {&memory, values.size() / memory.type.lanes};
            for (const u64 bits : values)
                array.cells.push_back({bits});
            if (memory.space == Memory::Argument) variables_[{memory.name, 0}] = Column(size_, values[0]);
        }
    }

    void run_cube(u32 cube) {
        cube_ = cube;
        steps_ = 0;
        barriers_.clear();
        for (const Memory& memory : sample_.memories) {
            if (memory.space != Memory::Shared && memory.space != Memory::Local) continue;
            const std::size_t count =
                memory.length * memory.type.lanes * (memory.space == Memory::Local ? size_ : 1);
            arrays_[memory.name] = {&memory, memory.length,
                                    std::vector(count, Cell{cut(memory.type.scalar, ~u64{0})})};
        }
        Units all(size_);
        std::iota(all.begin(), all.end(), 0);
        Exits none;
        run(sample_.body, all, none);
    }

    std::vector<u64> contents(const std::string& name) const {
        std::vector<u64> values;
        for (const Cell& cell : arrays_.at(name).cells)
            values.push_back(cell.bits);
        return values;
    }

private:
    template <class Function>
    Column each(const Units& units, const Function& function) const {
        Column result(size_);
        for (const u32 unit : units)
            result[unit] = function(unit);
        return result;
    }

    /// Two units may share a cell only across a barrier that both took part in.
    void require_order(const std::vector<Visit>& earlier, u32 unit) const {
        for (const Visit& visit : earlier) {
            const auto parts_them = [&](const Barrier& barrier) {
                const u32 plane = sample_.geometry.plane;
                return (!barrier.within_planes || unit / plane == visit.unit / plane) &&
                       std::ranges::binary_search(barrier.units, unit) &&
                       std::ranges::binary_search(barrier.units, visit.unit);
            };
            if (visit.cube != cube_ || (visit.unit != unit && std::none_of(barriers_.begin() + visit.time,
                                                                           barriers_.end(), parts_them)))
                throw Unfit("a race");
        }
    }

    Visit now(u32 unit) const { return {cube_, unit, barriers_.size()}; }

    static Cell* find(Array& array, u32 unit, u64 index, u32 lane) {
        if (index >= array.length) return nullptr;
        const u64 first = array.memory->space == Memory::Local ? unit * array.length : 0;
        return &array.cells[(first + index) * array.memory->type.lanes + lane];
    }

    Column load(const std::string& name, const Column& indices, u32 lane, const Units& units) {
        Array& array = arrays_.at(name);
        return each(units, [&](u32 unit) -> u64 {
            Cell* cell = find(array, unit, indices[unit], lane);
            if (!cell) return 0;
            require_order(cell->write, unit);
            require_order(cell->atomics, unit);
            if (array.memory->space != Memory::Input) cell->reads.push_back(now(unit));
            return cell->bits;
        });
    }

    /// A store, or with `combine` an atomic, which returns the old values. An array sees one atomic
    /// statement, which
    /// either runs once, in ascending order, or commutes.
    Column store(const std::string& name, const Column& indices, u32 lane, const Column& values,
                 const Units& units, const Meaning& combine = {}) {
        Array& array = arrays_.at(name);
        return each(units, [&](u32 unit) -> u64 {
            Cell* cell = find(array, unit, indices[unit], lane);
            if (!cell) return 0;
            const u64 old = cell->bits;
            require_order(cell->write, unit);
            require_order(cell->reads, unit);
            if (combine) {
                cell->bits = combine(cell->bits, values[unit], 0);
                cell->atomics.push_back(now(unit));
            } else {
                require_order(cell->atomics, unit);
                *cell = {values[unit], {now(unit)}};
            }
            return old;
        });
    }

    Column apply(const std::string& name, Scalar type, std::vector<Column> operands,
                 const Units& units) const {
        operands.resize(3, Column(size_));
        if (name.starts_with("plane_")) return across_planes(name, type, operands[0], operands[1], units);
        const Meaning meaning = meaning_of(name, type);
        return each(units, [&](u32 unit) {
            return meaning(operands[0][unit], operands[1][unit], operands[2][unit]);
        });
    }

    Column across_planes(const std::string& name, Scalar type, const Column& values, const Column& operands,
                         const Units& units) const {
        const u32 width = sample_.geometry.plane;
        std::vector<Plane> planes(size_ / width + 1, Plane(width));
        for (const u32 unit : units)
            planes[unit / width][unit % width] = values[unit];
        std::vector<std::function<u64(u64, u64)>> meanings;
        meanings.reserve(planes.size());
        for (const Plane& plane : planes)
            meanings.push_back(plane_meaning(name, type, plane));
        return each(units, [&](u32 unit) { return meanings[unit / width](unit % width, operands[unit]); });
    }

    Column extract(const Expression& line, const Column& numbers, const Units& units) {
        Column result(size_);
        for (u32 lane = 0; lane < line.type.lanes; ++lane) {
            const Column values = value(line, units, lane);
            for (const u32 unit : units)
                if (numbers[unit] == lane) result[unit] = values[unit];
        }
        return result;
    }

    /// One lane of a line, or a scalar, which is the same in every lane.
    Column value(const Expression& e, const Units& units, u32 lane = 0) {
        if (!e.type.is_line()) lane = 0;
        if (e.kind == Expression::Line) return value(e.operands[lane], units);
        if (e.kind == Expression::Lane) return extract(e.operands[0], value(e.operands[1], units), units);
        if (e.name == "&&" || e.name == "||") {
            const bool goes_on = e.name == "&&";
            const Column left = value(e.operands[0], units);
            const Column right = value(e.operands[1], where(units, left, goes_on));
            return each(units,
                        [&](u32 unit) { return (left[unit] != 0) == goes_on ? right[unit] : left[unit]; });
        }
        std::vector<Column> operands;
        operands.reserve(3);
        for (const Expression& operand : e.operands)
            operands.push_back(value(operand, units, lane));
        switch (e.kind) {
        case Expression::Literal: return each(units, [&](u32) { return e.bits; });
        case Expression::Builtin:
            return each(units, [&, builtin = sample_.geometry.builtin(e.name)](u32 unit) {
                return builtin(cube_, unit);
            });
        case Expression::Variable: return variables_.at({e.name, lane});
        case Expression::Length:
            return each(units, [length = arrays_.at(e.name).length](u32) { return length; });
        case Expression::Load: return load(e.name, operands[0], lane, units);
        case Expression::Cast:
            return each(units, [&](u32 unit) {
                return convert(e.operands[0].type.scalar, e.type.scalar, operands[0][unit]);
            });
        default: break;
        }
        const std::string name = e.name == "-" && operands.size() == 1 ? "neg" : e.name;
        return apply(name, (e.operands.empty() ? e : e.operands[0]).type.scalar, std::move(operands), units);
    }

    void assign(const std::string& name, const Column& values, const Units& units, u32 lane = 0) {
        Column& variable = variables_[{name, lane}];
        variable.resize(size_);
        for (const u32 unit : units)
            variable[unit] = values[unit];
    }

    /// Returns the units that reach the end of the loop.
    Units loop(const Block& body, Units units, const std::function<Column(const Units&)>& goes_on,
               const std::function<void(const Units&)>& advance) {
        Units done;
        while (!units.empty()) {
            count_step();
            const Column condition = goes_on(units);
            Exits exits{where(units, condition, false), {}};
            units = run(body, where(units, condition, true), exits);
            units = joined(units, exits.continued);
            done = joined(done, exits.broken);
            advance(units);
        }
        return done;
    }

    Units count(const Statement& s, const std::vector<Column>& operands, const Units& units) {
        const Scalar type = s.operands[0].type.scalar;
        const auto index = [&] { return variables_.at({s.name, 0}); };
        const auto advance = [&](const Units& active) {
            const Column next = apply("+", type, {index(), operands[2]}, active);
            if (!where(active, apply("<=", type, {next, index()}, active), true).empty())
                throw Unfit("a loop whose index does not rise");
            assign(s.name, next, active);
        };
        assign(s.name, operands[0], units);
        return loop(
            s.body, units,
            [&](const Units& active) { return apply("<", type, {index(), operands[1]}, active); }, advance);
    }

    /// A Let, Assign or Store.
    void write(const Statement& s, const Units& units) {
        const Type type = s.operands[0].type;
        const bool in_memory = s.kind == Statement::Store;
        const Column indices = in_memory ? value(s.operands[1], units) : Column();
        std::vector<Column> line(type.lanes);
        for (u32 lane = 0; lane < type.lanes; ++lane) {
            line[lane] = value(s.operands[0], units, lane);
            if (s.kind == Statement::Let || s.word.empty()) continue;
            const Column old = in_memory ? load(s.name, indices, lane, units) : variables_.at({s.name, lane});
            line[lane] = apply(s.word, type.scalar, {old, line[lane]}, units);
        }
        for (u32 lane = 0; lane < type.lanes; ++lane) {
            if (in_memory)
                store(s.name, indices, lane, line[lane], units);
            else
                assign(s.name, line[lane], units, lane);
        }
    }

    /// Returns the units that go on to the next statement.
    Units run(const Statement& s, const Units& units, Exits& exits) {
        const auto operand = [&](std::size_t i) { return value(s.operands[i], units); };
        switch (s.kind) {
        case Statement::Let:
        case Statement::Assign:
        case Statement::Store: write(s, units); break;
        case Statement::Atomic: {
            const std::string name = s.word == "add" ? "+" : s.word == "xor" ? "^" : s.word;
            const Column old =
                store(s.name, operand(1), 0, operand(0), units, meaning_of(name, s.operands[0].type.scalar));
            assign(s.result, old, units);
            break;
        }
        case Statement::If: {
            const Column condition = operand(0);
            const Units taken = run(s.body, where(units, condition, true), exits);
            return joined(taken, run(s.otherwise, where(units, condition, false), exits));
        }
        case Statement::For: return count(s, {operand(0), operand(1), operand(2)}, units);
        case Statement::While:
            return loop(
                s.body, units, [&](const Units& active) { return value(s.operands[0], active); },
                [](const Units&) {});
        case Statement::Exit:
            if (s.word == "break") exits.broken = joined(exits.broken, units);
            if (s.word == "continue") exits.continued = joined(exits.continued, units);
            return {};
        case Statement::Sync: barriers_.push_back({units, s.word == "plane"}); break;
        }
        return units;
    }

    Units run(const Block& block, Units units, Exits& exits) {
        for (auto statement = block.begin(); statement != block.end() && !units.empty(); ++statement) {
            count_step();
            units = run(*statement, units, exits);
        }
        return units;
    }

    void count_step() {
        if (++steps_ > most_steps_per_cube) throw Unfit("too many steps");
    }

    const Sample& sample_;
    u32 size_, cube_ = 0;
    unsigned steps_ = 0;
    /// By name and lane.
    std::map<std::pair<std::string, u32>, Column> variables_;
    std::map<std::string, Array> arrays_;
    std::vector<Barrier> barriers_;
};

} // namespace

Contents evaluate(const Sample& sample, const Contents& parameters) {
    Evaluator evaluator(sample, parameters);
    for (u32 cube = 0; cube < sample.geometry.cube_count(); ++cube)
        evaluator.run_cube(cube);
    Contents results;
    for (const auto& parameter : parameters)
        results[parameter.first] = evaluator.contents(parameter.first);
    return results;
}

} // namespace cuberef::test
