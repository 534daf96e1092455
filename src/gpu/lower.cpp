#include "gpu/lower.hpp"

#include "gpu/converge.hpp"
#include "gpu/plane_masks.hpp"
#include "gpu/tensor_cores.hpp"
#include "passes/canonicalise_nans.hpp"
#include "passes/cse.hpp"
#include "passes/fold.hpp"
#include "passes/remove_dead_code.hpp"
#include "passes/rewriter.hpp"
#include "passes/spins.hpp"

#include <cuberef/backend.hpp>

#include <fmt/core.h>

#include <unordered_set>

namespace cuberef::gpu {
namespace {

/// The values that a variable becomes then inherit its name.
void name_variable_reads(ir::Kernel& kernel) {
    ir::walk(kernel.body, [&](const ir::Op& op) {
        if (op.code == ir::Opcode::Get)
            kernel.value_names.try_emplace(op.result().id(), kernel.variables[op.target].name);
    });
}

[[noreturn]] void refuse(const ir::Kernel& kernel, ir::Location location, const Target& target,
                         std::string_view lack) {
    throw Unsupported(
        ir::diagnostic(kernel, location,
                       fmt::format("the {} backend lacks {}", target.is_cuda() ? "CUDA" : "OpenCL", lack)));
}

/// They are lowered to counters that are right only while planes take turns.
void refuse_shared_barriers(const ir::Kernel& kernel, const Target& target) {
    for (const ir::Memory& memory : kernel.memories)
        if (memory.holds == ir::Holds::Barriers && memory.space == ir::Space::Shared)
            refuse(kernel, memory.location, target,
                   fmt::format("shared barrier objects, such as `{}`", memory.name));
}

/// Only warps promise that the others go on while a unit spins.
void refuse_spins(const ir::Kernel& kernel, const Target& target) {
    if (target.has_warps()) return;
    const passes::Spins spins = passes::find_spins(kernel, target.specialisation);
    ir::walk(kernel.body, [&](const ir::Op& op) {
        if (spins.contains(&op))
            refuse(kernel, op.location, target,
                   fmt::format("loops that wait for another unit's atomic{}",
                               target.is_cuda() ? ", except in planes of 32 from sm_70" : ""));
    });
}

/// Gives each loop one more exit. The passes then know that units may leave at any time, and keep the bounds
/// checks and barriers right for it.
class StopExits final : public passes::Rewriter {
public:
    StopExits(ir::Kernel& kernel, Callees& callees) : Rewriter(kernel), callees_(callees) {
        ir::walk(old_body(), [&](const ir::Op& op) {
            if (op.code == ir::Opcode::Loop || op.code == ir::Opcode::For) bodies_.insert(op.regions.data());
        });
    }

private:
    void rewrite_ops(const ir::Region& region) override {
        if (bodies_.contains(&region)) {
            const ir::Value stops = callees_.call(builder(), {"must_stop"}, {}, {Scalar::Bool})[0];
            builder().open();
            builder().statement(ir::Opcode::Break);
            builder().if_(stops, builder().close());
        }
        Rewriter::rewrite_ops(region);
    }

    Callees& callees_;
    std::unordered_set<const ir::Region*> bodies_;
};

} // namespace

ir::Kernel lower(ir::Kernel kernel, Module& module) {
    const Target& target = module.target;
    const passes::Specialisation& specialisation = target.specialisation;
    refuse_shared_barriers(kernel, target);
    name_variable_reads(kernel);
    if (target.stoppable) StopExits(kernel, module.callees).run();
    module.caveats.matrix_accumulation =
        use_tensor_cores(kernel, target, module.callees, module.library) && !target.has_exact_products();
    outline_narrow_floats(kernel, module.callees, module.routines);

    passes::Lowered lowered = passes::lower(std::move(kernel), specialisation, {.for_gpu = true});
    module.caveats.atomic_order = lowered.order.planes;
    ir::Region body = std::move(lowered.kernel.body);
    kernel = lowered.kernel;
    kernel.body = std::move(body);
    module.logs = std::move(lowered);
    refuse_spins(kernel, target);

    settle_plane_masks(kernel, specialisation);
    passes::fold(kernel);
    passes::cse(kernel, specialisation);
    passes::remove_dead_code(kernel);
    // What follows keeps the bits of every float.
    passes::canonicalise_nans(kernel);
    converge(kernel, target, module.callees);
    if (target.has_warps()) track_plane_masks(kernel, specialisation, module.callees);
    passes::remove_dead_code(kernel);
    return kernel;
}

} // namespace cuberef::gpu
