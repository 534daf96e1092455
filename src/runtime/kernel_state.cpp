#include "runtime/kernel_state.hpp"

#include "check/instrument.hpp"
#include "interp/interp.hpp"
#include "ir/float_environment.hpp"
#include "ir/tensor.hpp"
#include "ir/verify.hpp"
#include "jit/jit.hpp"
#include "passes/work.hpp"

#include <algorithm>

namespace cuberef {
namespace runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// Roughly the JIT's compile times on the benchmark kernels.
constexpr double compile_seconds_fixed = 8e-3;
constexpr double compile_seconds_per_op = 1e-4;
/// And the least that the interpreter takes.
constexpr double seconds_per_op = 2e-9;
constexpr double seconds_per_op_and_unit = 2e-11;

} // namespace

Variant::Variant(passes::Lowered lowered, Assumptions assumptions)
    : lowered_(std::move(lowered)), assumptions_(std::move(assumptions)),
      atomic_log_(passes::defer_atomics(lowered_)) {
    history_.compile_seconds =
        compile_seconds_fixed +
        compile_seconds_per_op * static_cast<double>(ir::count_ops(lowered_.kernel.body));
    const u32 units = lowered_.specialisation.units();
    history_.least_seconds_per_cube =
        passes::ops_run(lowered_.kernel, units) * (seconds_per_op + seconds_per_op_and_unit * units);
}

const engine::Executable& Variant::code(Engine engine, const DeviceOptions& options,
                                        Seconds& compile_time) const {
    Slot& wanted = slot(engine);
    if (is_ready(engine)) return *wanted.code;
    const auto start = Clock::now();
    const std::scoped_lock lock(wanted.mutex);
    if (!wanted.code) {
        const ir::DefaultFloatEnvironment environment;
        wanted.code = engine == Engine::Jit ? jit::compile(lowered_, options) : interp::compile(lowered_);
    }
    wanted.ready.store(true, std::memory_order_release);
    compile_time += Clock::now() - start;
    return *wanted.code;
}

CheckedVariant::CheckedVariant(const ir::Kernel& kernel, const passes::Specialisation& specialisation,
                               const check::Plan& wanted)
    : plan(wanted), variant(check::instrument(kernel, specialisation, plan, sites)) {}

KernelState::KernelState(ir::Kernel kernel) : kernel_(std::move(kernel)) {
    ir::verify(kernel_);
    for (std::size_t i = 0; i < kernel_.memories.size(); ++i) {
        const ir::Memory& memory = kernel_.memories[i];
        if (memory.is_parameter() && !ir::is_metadata(kernel_, i))
            parameters_.push_back({memory.name, memory.element, memory.space == ir::Space::Global,
                                   memory.writable, ir::is_tensor(kernel_, i),
                                   memory.holds == ir::Holds::TensorMap});
    }
}

void KernelState::check_features(const Profile& profile) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::find(suitable_, &profile) != suitable_.end()) return;
    runtime::check_features(profile.features(), profile.name, kernel_);
    suitable_.push_back(&profile);
}

Variant& KernelState::variant(const passes::Specialisation& specialisation, const LaunchValues* launch,
                              Seconds& compile_time) {
    constexpr int most_specialised = 2;
    const auto is_alike = [&](const Variant& known) {
        return known.lowered().specialisation == specialisation;
    };
    const std::scoped_lock lock(mutex_);
    // The oldest assumes most.
    for (Variant& known : variants_)
        if (is_alike(known) && (launch ? known.assumptions().hold_in(*launch) : known.assumptions().empty()))
            return known;

    const auto start = Clock::now();
    Assumptions assumptions;
    std::vector<passes::Question> changing;
    passes::PipelineOptions options;
    if (launch != nullptr && std::ranges::count_if(variants_, is_alike) < most_specialised) {
        for (const Variant& known : variants_)
            if (is_alike(known)) known.assumptions().add_broken(*launch, changing);
        options.ask = [&](const passes::Question& question) {
            return std::ranges::contains(changing, question) ? std::nullopt
                                                             : assumptions.make(question, *launch);
        };
    }
    passes::Lowered lowered = passes::lower(kernel_, specialisation, options);
    Variant& made = variants_.emplace_back(std::move(lowered), std::move(assumptions));
    compile_time += Clock::now() - start;
    return made;
}

CheckedVariant& KernelState::checked_variant(const passes::Specialisation& specialisation,
                                             const check::Plan& plan, Seconds& compile_time) {
    const std::scoped_lock lock(mutex_);
    for (CheckedVariant& known : checked_variants_)
        if (known.plan == plan && known.variant.lowered().specialisation == specialisation) return known;
    const auto start = Clock::now();
    CheckedVariant& made = checked_variants_.emplace_front(kernel_, specialisation, plan);
    compile_time += Clock::now() - start;
    return made;
}

} // namespace runtime

Kernel::Kernel(ir::Kernel ir) : state_(std::make_shared<runtime::KernelState>(std::move(ir))) {}

const std::string& Kernel::name() const {
    return ir().name;
}

std::span<const Parameter> Kernel::parameters() const {
    return state_->parameters();
}

const ir::Kernel& Kernel::ir() const {
    return state_->ir();
}

} // namespace cuberef
