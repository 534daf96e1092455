#pragma once

#include "check/plan.hpp"
#include "check/sites.hpp"
#include "engine/executable.hpp"
#include "gpu/program.hpp"
#include "passes/defer_atomics.hpp"
#include "runtime/assumptions.hpp"
#include "runtime/profile.hpp"

#include <cuberef/kernel.hpp>

#include <list>
#include <mutex>

namespace cuberef::runtime {

using Seconds = std::chrono::duration<double>;

/// One specialisation of a kernel. Each engine's code is made when first asked for, on any thread.
class Variant {
public:
    explicit Variant(passes::Lowered lowered, Assumptions assumptions = {});

    const passes::Lowered& lowered() const { return lowered_; }
    const Assumptions& assumptions() const { return assumptions_; }
    /// Set if the code logs its atomics, which the launch must then commit.
    const std::optional<passes::AtomicLogLayout>& atomic_log() const { return atomic_log_; }
    bool is_ready(Engine engine) const { return slot(engine).ready.load(std::memory_order_acquire); }
    /// For `Interp` or `Jit`. Adds any time that it spends compiling to `compile_time`.
    const engine::Executable& code(Engine engine, const DeviceOptions& options, Seconds& compile_time) const;

    /// What `auto` has learnt from interpreting it, and a guess at what compiling would take.
    struct History {
        std::atomic<double> interpreted_seconds{0};
        std::atomic<double> seconds_per_cube{0};
        std::atomic<double> compile_seconds{0};
        /// From its loops' counts, since a cube cannot change engines once it has started.
        double least_seconds_per_cube = 0;
        std::atomic<bool> looked_in_cache{false};
    };
    History& history() { return history_; }

private:
    struct Slot {
        std::mutex mutex;
        std::atomic<bool> ready{false};
        std::unique_ptr<engine::Executable> code;
    };
    Slot& slot(Engine engine) const { return engine == Engine::Jit ? compiled_ : interpreted_; }

    passes::Lowered lowered_;
    Assumptions assumptions_;
    std::optional<passes::AtomicLogLayout> atomic_log_;
    mutable Slot interpreted_;
    mutable Slot compiled_;
    History history_;
};

/// A variant with the checker's probes.
struct CheckedVariant {
    CheckedVariant(const ir::Kernel& kernel, const passes::Specialisation& specialisation,
                   const check::Plan& wanted);

    check::Plan plan;
    check::Sites sites;
    Variant variant;
};

/// What the copies of a `Kernel` share.
class KernelState {
public:
    explicit KernelState(ir::Kernel kernel);

    const ir::Kernel& ir() const { return kernel_; }
    std::span<const Parameter> parameters() const { return parameters_; }
    /// Throws `LaunchError` if the profile lacks a feature. One that has them all is not examined again.
    void check_features(const Profile& profile);
    /// One that suits `launch`, or any launch if that is null. The first assumes all that it can of its
    /// launch, the second only what has not changed since, and the third nothing. Adds any time that it
    /// spends on passes to `compile_time`.
    Variant& variant(const passes::Specialisation& specialisation, const LaunchValues* launch,
                     Seconds& compile_time);
    CheckedVariant& checked_variant(const passes::Specialisation& specialisation, const check::Plan& plan,
                                    Seconds& compile_time);
    gpu::Programs& gpu_programs() { return gpu_programs_; }

private:
    ir::Kernel kernel_;
    std::vector<Parameter> parameters_;
    std::mutex mutex_;
    std::list<Variant> variants_;
    std::list<CheckedVariant> checked_variants_;
    gpu::Programs gpu_programs_;
    std::vector<const Profile*> suitable_;
};

} // namespace cuberef::runtime
