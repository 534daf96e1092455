// Turns regions into blocks, jumps and masks.

#include "interp/translate.hpp"

#include "interp/emitter.hpp"
#include "interp/handlers.hpp"

#include <algorithm>
#include <unordered_set>

namespace cuberef::interp {
namespace {

using ir::Opcode;
using ir::Value;
using Homes = std::vector<Held>;

/// The way out of the loop whose region is being translated.
struct Exit {
    Homes results;
    Label label = 0;
    /// The units still in the loop. No register if they all leave together.
    Operand remaining{};
    /// While the region runs plane by plane: where the current plane ends.
    Label plane_end = 0;
};

/// Regions nest thousands deep, so the recursion keeps the larger frames out of its own.
class Translator {
public:
    Translator(const passes::Lowered& lowered, Program& program) : out_(lowered, program) {}

    void translate() {
        const ir::Kernel& kernel = out_.lowered().kernel;
        if (out_.lowered().order.planes) {
            find_barriers(kernel.body);
            outside_uses_ = ir::use_counts(kernel);
        }
        const Label start = out_.new_label();
        out_.open(out_.mask());
        out_.place(start);
        if (const u64 bytes = out_.program().shared_bytes)
            out_.emit({{.run = reset_shared, .immediate = bytes}});
        region(kernel.body, out_.lowered().order.planes, nullptr);
        out_.emit({{next_cube}, start});
        out_.append(out_.close());
        out_.link(out_.program());
    }

private:
    bool find_barriers(const ir::Region& region) {
        bool found = false;
        for (const ir::Op& op : region.ops) {
            bool holds = ir::is_cube_barrier(op.code);
            for (const ir::Region& inner : op.regions)
                holds |= find_barriers(inner);
            if (holds) barriers_.insert(&op);
            found |= holds;
        }
        return found;
    }

    void region(const ir::Region& body, bool by_plane, Exit* exit) {
        if (!by_plane) return in_lockstep(body.ops, exit);
        for (auto first = body.ops.begin(); first != body.ops.end();) {
            const auto last = std::find_if(first, body.ops.end(),
                                           [&](const ir::Op& op) { return barriers_.contains(&op); });
            if (first != last) plane_by_plane({first, last}, exit);
            if (last == body.ops.end()) break;
            in_lockstep({last, 1}, exit);
            first = last + 1;
        }
    }

    void in_lockstep(std::span<const ir::Op> ops, Exit* exit) {
        for (const ir::Op& op : ops) {
            if (op.code == Opcode::If)
                branch(op);
            else if (op.code == Opcode::Loop)
                loop(op);
            else if (op.code != Opcode::BreakIf)
                translate_op(out_, op);
            else if (exit != nullptr)
                leave(op, *exit);
        }
    }

    /// What these ops compute for the ops after them.
    ir::Values exports(std::span<const ir::Op> ops) {
        const auto discount = [&](const ir::Values& values) {
            for (const Value value : values)
                if (!value.is_constant) --outside_uses_[value.id()];
        };
        const auto discount_uses = [&](const ir::Op& op) {
            discount(op.operands);
            for (const ir::Region& inner : op.regions)
                discount(inner.yields);
        };
        for (const ir::Op& op : ops) {
            discount_uses(op);
            for (const ir::Region& inner : op.regions)
                ir::walk(inner, discount_uses);
        }
        ir::Values values;
        for (const ir::Op& op : ops)
            for (const Value result : op.results)
                if (outside_uses_[result.id()] != 0 && out_.held(result).depth == out_.depth())
                    values.push_back(result);
        return values;
    }

    [[gnu::noinline]] void plane_by_plane(std::span<const ir::Op> ops, Exit* exit) {
        const Label start = out_.new_label();
        const Label plane_end = out_.new_label();
        const Label end = out_.new_label();
        const Operand cursor = out_.allocate(Storage::Scalar);
        const Operand active = out_.mask();
        out_.emit({{set_scalar, cursor}});

        out_.open(out_.allocate(Storage::Mask));
        out_.place(start);
        out_.emit({{.run = next_plane, .result = out_.mask(), .a = cursor, .mask = active}, end});
        if (exit != nullptr) exit->plane_end = plane_end;
        in_lockstep(ops, exit);
        const ir::Values values = exports(ops);
        Homes homes = new_homes(values);
        assign(homes, values, true);
        out_.place(plane_end);
        out_.emit({{jump}, start});
        out_.place(end);
        Code code = out_.close();

        for (Held& home : homes) {
            home.depth = out_.depth();
            out_.mention(home.home());
        }
        out_.append(std::move(code));
        define(values, homes);
    }

    [[gnu::noinline]] Homes new_homes(const ir::Values& values) {
        Homes homes;
        homes.reserve(values.size());
        for (const Value value : values)
            homes.push_back(out_.new_home(value));
        return homes;
    }

    void assign(const Homes& homes, std::span<const Value> values, bool blend) {
        for (std::size_t i = 0; i < homes.size(); ++i)
            out_.move(homes[i].home(), out_.source(values[i], homes[i]), blend);
    }

    void define(const ir::Values& values, const Homes& homes) {
        for (std::size_t i = 0; i < values.size(); ++i)
            out_.held(values[i]) = homes[i];
    }

    [[gnu::noinline]] bool varies(Value condition) const { return !out_.shape(condition).is_uniform(); }
    bool is_uniform(Value condition) { return out_.held(condition).is_uniform() || !varies(condition); }

    /// Opens a block for the units in which a condition is `wanted`, which goes to `skip` if there are none.
    [[gnu::noinline]] void open_where(Operand condition, bool wanted, Label skip) {
        const Operand active = out_.mask();
        const u64 immediate = wanted ? 1 : 0;
        if (out_.storage(condition) == Storage::Scalar) {
            out_.open(active);
            out_.emit({{.run = jump_unless, .a = condition, .immediate = immediate}, skip});
        } else {
            const Operand chosen = out_.allocate(Storage::Mask);
            out_.open(chosen);
            out_.emit({{.run = narrow_mask,
                        .result = chosen,
                        .a = condition,
                        .mask = active,
                        .immediate = immediate},
                       skip});
        }
    }

    [[gnu::noinline]] void branch(const ir::Op& op) {
        const bool uniform = is_uniform(op.operands[0]);
        const Operand condition = uniform ? out_.base(op.operands[0]) : out_.lanes(op.operands[0]);
        const Homes results = new_homes(op.results);
        Code code = out_.new_code();
        for (const bool taken : {true, false}) {
            const ir::Region& arm = op.regions[taken ? 0 : 1];
            if (arm.ops.empty() && results.empty()) continue;
            const Label end = out_.new_label();
            open_where(condition, taken, end);
            region(arm, barriers_.contains(&op), nullptr);
            assign(results, arm.yields, !uniform && !taken);
            out_.place(end);
            code.splice(code.end(), out_.close());
        }
        out_.append(std::move(code));
        define(op.results, results);
    }

    [[gnu::noinline]] void loop(const ir::Op& op) {
        const ir::Region& body = op.regions[0];
        const bool by_plane = barriers_.contains(&op);
        Exit exit{new_homes(op.results), out_.new_label()};
        Homes carried = new_homes(body.arguments);
        assign(carried, op.operands, false);
        if (by_plane || std::ranges::any_of(body.ops, [&](const ir::Op& inner) {
                return inner.code == Opcode::BreakIf && varies(inner.operands[0]);
            })) {
            exit.remaining = out_.allocate(Storage::Mask);
            out_.emit({{copy_mask, exit.remaining}});
        }
        for (const Held& result : exit.results)
            out_.mention(result.home());

        const Label start = out_.new_label();
        out_.open(exit.remaining.slot != 0 ? exit.remaining : out_.mask());
        out_.place(start);
        for (Held& home : carried)
            home.depth = out_.depth();
        define(body.arguments, carried);
        region(body, by_plane, &exit);
        carry(carried, body.yields);
        out_.emit({{.run = repeat, .immediate = u64{1} + op.location.line}, start});
        out_.place(exit.label);
        out_.append(out_.close());
        define(op.results, exit.results);
    }

    /// Sets a loop's arguments all at once. Units that have left no longer read them, so nothing blends.
    [[gnu::noinline]] void carry(const Homes& carried, const ir::Values& yields) {
        std::unordered_set<u32> arguments;
        for (const Held& home : carried)
            arguments.insert(home.home().slot);
        std::vector<Operand> sources;
        sources.reserve(carried.size());
        for (std::size_t i = 0; i < carried.size(); ++i) {
            Operand& from = sources.emplace_back(out_.source(yields[i], carried[i]));
            if (from.slot == carried[i].home().slot || !arguments.contains(from.slot)) continue;
            const Operand saved = out_.allocate(out_.storage(from));
            out_.move(saved, from);
            from = saved;
        }
        for (std::size_t i = 0; i < carried.size(); ++i) {
            const Operand to = carried[i].home();
            if (sources[i].slot != to.slot && !out_.merge(sources[i], to)) out_.move(to, sources[i]);
        }
    }

    [[gnu::noinline]] void leave(const ir::Op& op, const Exit& exit) {
        const bool diverges = exit.remaining.slot != 0;
        const bool together = exit.plane_end == 0 && is_uniform(op.operands[0]);
        const Operand active = out_.mask();
        const Label stay = out_.new_label();
        open_where(together ? out_.base(op.operands[0]) : out_.lanes(op.operands[0]), true, stay);
        assign(exit.results, std::span(op.operands).subspan(1), diverges);
        if (together) {
            out_.emit({{jump}, exit.label});
        } else {
            out_.emit({{deactivate, exit.remaining}, exit.label});
            if (exit.plane_end != 0) out_.emit({{deactivate, active}, exit.plane_end});
        }
        out_.place(stay);
        out_.append(out_.close());
    }

    Emitter out_;
    /// When planes take turns: the barriers, and the ops with one inside.
    std::unordered_set<const ir::Op*> barriers_;
    /// When planes take turns: each value's uses, less those in the runs translated so far.
    std::vector<u32> outside_uses_;
};

} // namespace

Program translate(const passes::Lowered& lowered) {
    Program program;
    Translator(lowered, program).translate();
    return program;
}

} // namespace cuberef::interp
