#include "ir/verify.hpp"

#include "ir/diagnostic.hpp"
#include "ir/limits.hpp"
#include "ir/scalar_meaning.hpp"
#include "ir/shared_memory.hpp"
#include "ir/typing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::ir {
namespace {

/// The exits that an op may take from where it stands.
struct Reach {
    bool in_loop = false;
    /// An exit would skip values that an enclosing op yields.
    bool break_blocked = false;
    bool return_blocked = false;

    Reach inside(const Op& op) const {
        const bool loops = op.code == Opcode::Loop || op.code == Opcode::For;
        const auto breaks = [](const Op& inner) { return inner.code == Opcode::BreakIf; };
        const bool carries = !op.results.empty() || !op.regions[0].yields.empty() ||
                             std::ranges::any_of(op.regions[0].ops, breaks);
        return {in_loop || loops, carries || (break_blocked && !loops), carries || return_blocked};
    }
};

class Verifier {
public:
    explicit Verifier(const Kernel& kernel)
        : kernel_(kernel), values_(kernel.value_count), declared_(kernel.variables.size()) {}

    void region(const Region& region, const Op* owner, Reach reach) {
        const Location place = owner ? owner->location : kernel_.location;
        define(region.arguments, place);
        for (const Op& inner : region.ops)
            op(inner, owner, reach);
        use(region.yields, place);

        hide(region.arguments);
        for (const Op& inner : region.ops) {
            hide(inner.results);
            if (inner.code == Opcode::Declare) declared_[inner.target] = false;
        }
    }

private:
    struct Slot {
        Type type;
        bool defined = false;
        bool visible = false;
    };

    void op(const Op& op, const Op* owner, Reach reach) {
        const auto require = [&](bool holds, std::string_view cause) {
            if (!holds) reject(kernel_, op.location, cause);
        };
        constexpr std::string_view skips_yield = "an early exit cannot leave a block that gives a value";
        use(op.operands, op.location);
        require(result_types(kernel_, op) == types_of(op.results), "the op's results have the wrong types");

        if (info(op.code).signature == Signature::Variable) {
            const bool declares = op.code == Opcode::Declare;
            if (declared_[op.target] == declares)
                require(false,
                        fmt::format("variable `{}` is {}", kernel_.variables[op.target].name,
                                    declares ? "declared twice" : "used outside the block that declares it"));
            declared_[op.target] = true;
        } else if (op.code == Opcode::Break || op.code == Opcode::Continue) {
            require(!reach.break_blocked, skips_yield);
            require(reach.in_loop, op.code == Opcode::Break ? "`break` is outside any loop"
                                                            : "`continue` is outside any loop");
        } else if (op.code == Opcode::Return) {
            require(!reach.return_blocked, skips_yield);
        } else if (op.code == Opcode::BreakIf) {
            require(owner && owner->code == Opcode::Loop,
                    "a conditional break must stand directly in its loop");
            require(types_of({op.operands.begin() + 1, op.operands.end()}) == types_of(owner->results),
                    "a conditional break gives the wrong types for its loop's results");
        }

        for (const Region& inner : op.regions)
            region(inner, &op, reach.inside(op));
        define(op.results, op.location);
    }

    void use(const Values& values, Location place) const {
        for (const Value value : values) {
            if (value.is_constant) {
                if (value.type.is_line() || is_complex(value.scalar()) ||
                    value.bits() > value_mask(value.scalar()))
                    reject(kernel_, place, "a constant must be a real scalar with no stray bits");
            } else if (value.id() >= values_.size() || !values_[value.id()].visible ||
                       values_[value.id()].type != value.type) {
                reject(kernel_, place,
                       "a value is used outside the block that computes it; carry it out in a variable");
            }
        }
    }

    void define(const Values& values, Location place) {
        for (const Value value : values) {
            if (value.is_constant || value.id() >= values_.size() || values_[value.id()].defined)
                reject(kernel_, place, "a value is defined twice, or is not numbered");
            values_[value.id()] = {value.type, true, true};
        }
    }

    void hide(const Values& values) {
        for (const Value value : values)
            values_[value.id()].visible = false;
    }

    const Kernel& kernel_;
    std::vector<Slot> values_;
    std::vector<bool> declared_;
};

bool is_core(const Kernel& kernel, const Op& op) {
    const auto core = [](Value value) { return is_core_type(value.type); };
    if (!std::ranges::all_of(op.operands, core) || !std::ranges::all_of(op.results, core)) return false;
    switch (info(op.code).tier) {
    case Tier::Arithmetic: return scalar_function(op) != nullptr;
    case Tier::Library: return op.result().type == Scalar::F64;
    case Tier::Lowered: return false;
    case Tier::Core: break;
    }
    if (is_access(op.code))
        return kernel.memories[op.target].space != Space::Local && op.type.scalar != Scalar::Bool;
    if (op.code == Opcode::Length) return kernel.memories[op.target].space == Space::Global;
    if (op.code != Opcode::Builtin) return true;
    const Builtin builtin = op.builtin();
    return builtin == Builtin::UnitPos || (builtin >= Builtin::CubePosX && builtin <= Builtin::CubePosZ) ||
           (builtin >= Builtin::CubeCountX && builtin <= Builtin::CubeCountZ);
}

} // namespace

void verify(const Kernel& kernel) {
    if (!std::ranges::is_partitioned(kernel.memories, &Memory::is_parameter))
        reject(kernel, kernel.location, "parameters must be declared before any array");
    const Dim3 cluster = kernel.cluster;
    if (std::max({cluster.x, cluster.y, cluster.z}) > limits::cubes_per_cluster || cluster.volume() == 0 ||
        cluster.volume() > limits::cubes_per_cluster)
        reject(kernel, kernel.location,
               fmt::format("a cluster has 1 to {} cubes, not {} x {} x {}", limits::cubes_per_cluster,
                           cluster.x, cluster.y, cluster.z));
    Verifier(kernel).region(kernel.body, nullptr, {});
    if (contains(kernel.body, [](const Op& op) { return op.code == Opcode::Free; }))
        peak_shared_bytes(kernel);
}

void verify_core(const Kernel& kernel) {
    verify(kernel);
    walk(kernel.body, [&](const Op& op) {
        if (!is_core(kernel, op))
            reject(kernel, op.location,
                   fmt::format("{} was not lowered for the engines", info(op.code).name));
    });
}

} // namespace cuberef::ir
