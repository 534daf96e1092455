#include <cuberef/device.hpp>

#include "check/marks.hpp"
#include "gpu/support.hpp"
#include "jit/jit.hpp"
#include "runtime/checked_runner.hpp"
#include "runtime/gpu_launch.hpp"
#include "runtime/profile.hpp"
#include "runtime/tensor_arguments.hpp"
#include "text/text.hpp"

#include <fmt/core.h>

#include <bit>

namespace cuberef {
namespace {

using namespace runtime;

constexpr u64 cache_bytes = u64{32} << 20;

DeviceOptions completed(DeviceOptions options) {
    if (options.plane == 0) options.plane = find_profile(options.profile).plane;
    if (options.share_arena) options.threads = Workers::threads_of_this_arena();
    if (options.threads == 0) options.threads = Workers::cores();
    if (!std::has_single_bit(options.plane) || options.plane == 2 || options.plane > 64)
        throw InputError(
            fmt::format("error: the plane width is 1, 4, 8, 16, 32 or 64, not {}", options.plane));
    if (options.threads > Workers::most_threads)
        throw InputError(
            fmt::format("error: {} threads is over the limit of {}", options.threads, Workers::most_threads));
    if (!(options.timeout.count() >= 0))
        throw InputError(
            fmt::format("error: the timeout must be zero or more seconds, not {}", options.timeout.count()));
    if (options.check && options.engine != Engine::Auto && options.engine != Engine::Interp)
        throw LaunchError("error: the checker runs on the interpreter, so the engine must be auto or interp");
    if (options.check && options.bounds == Bounds::Unchecked) options.bounds = Bounds::Checked;
    if (options.engine == Engine::Jit) jit::require();
    if (gpu::is_gpu(options.engine)) gpu::driver_for(options.engine);
    return options;
}

/// The checker must not take for unwritten what a launch without it may write.
void expose_outputs(const Kernel& kernel, std::span<const Argument> arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Argument& output = arguments[i];
        BufferHistory* history = output.history();
        if (history == nullptr || !kernel.parameters()[i].is_mutable) continue;
        const u64 start = output.history_offset();
        if (history->storage)
            history->exposed.store(true, std::memory_order_relaxed);
        else
            check::set_marks(*history, start, start + output.size() * size_of(output.element()));
    }
}

void fit(passes::Specialisation& wanted, const Bindings& bindings) {
    wanted.aliased = bindings.aliased();
    wanted.large_buffers = bindings.largest_bytes() > ir::limits::array_bytes;
    wanted.exceeds_caches = bindings.largest_bytes() >= cache_bytes;
}

/// The text must run by itself, so it has no logs for the runtime to read.
std::string lowered_text(ir::Kernel kernel, passes::Specialisation specialisation) {
    if (specialisation.bounds == Bounds::Validate) specialisation.bounds = Bounds::Checked;
    const auto drop_prints = [](ir::Region& region) {
        std::erase_if(region.ops, [](const ir::Op& op) { return op.code == ir::Opcode::Print; });
    };
    drop_prints(kernel.body);
    ir::walk(kernel.body, [&](ir::Op& op) { std::ranges::for_each(op.regions, drop_prints); });
    return text::print(passes::lower(std::move(kernel), specialisation, {.logs_failures = false}).kernel);
}

} // namespace

bool is_available(Engine engine) {
    if (gpu::is_gpu(engine)) return gpu::has_device(engine);
    return engine != Engine::Jit || jit::is_built();
}

Dim3 cubes_from(const Argument& counts) {
    std::array<u32, 3> axes{};
    if (counts.element() != Scalar::U32 || counts.size() < axes.size() || counts.data() == nullptr)
        throw InputError(fmt::format("error: cube counts need a buffer of at least 3 u32, not {} {}",
                                     counts.data() ? counts.size() : 0, to_string(counts.element())));
    std::memcpy(axes.data(), counts.data(), sizeof axes);
    return {axes[0], axes[1], axes[2]};
}

class Device::State {
public:
    explicit State(DeviceOptions chosen)
        : options(completed(std::move(chosen))), profile(find_profile(options.profile)),
          workers(options.threads, options.share_arena) {}

    passes::Specialisation specialisation(Dim3 dim) const {
        return {.dim = dim,
                .plane = options.plane,
                .bounds = options.bounds,
                .matrix_rule = profile.matrix_rule,
                .widest_line = profile.widest_line};
    }

    /// Checks the launch and compiles for the engine that it starts on. With `runs`, it then runs it.
    LaunchReport launch(const Kernel& kernel, KernelState& state, Dim3 cubes, Dim3 dim,
                        std::span<const Argument> arguments, bool runs, const std::stop_token& cancel) const
        try {
        Bindings bindings(kernel, arguments);
        check_limits(profile, state.ir(), cubes, dim);
        state.check_features(profile);
        check_tensors(profile, state.ir(), arguments);
        passes::Specialisation wanted = specialisation(dim);
        fit(wanted, bindings);

        if (gpu::is_gpu(options.engine)) {
            if (runs) expose_outputs(kernel, arguments);
            return launch_on_gpu(state, wanted, options, bindings, cubes, runs, cancel);
        }
        LaunchReport report;
        if (options.check) {
            const check::Subject subject{
                state.ir(), cubes, dim, arguments, bindings.data(), options, profile.separate_barriers};
            Execution execution(options, workers, bindings, cubes, report, cancel);
            CheckedRunner runner(state, wanted, execution, report.compile_time);
            runs ? check::check(subject, runner, report) : check::prepare(subject, runner);
            return report;
        }
        const LaunchValues values{bindings.own(), cubes};
        Variant& variant = state.variant(wanted, options.specialise ? &values : nullptr, report.compile_time);
        report.engine = options.engine;
        if (options.engine == Engine::Auto)
            report.engine = variant.is_ready(Engine::Jit) ? Engine::Jit : Engine::Interp;
        variant.code(report.engine, options, report.compile_time);
        if (!runs) return report;
        expose_outputs(kernel, arguments);
        Execution(options, workers, bindings, cubes, report, cancel).run(variant);
        return report;
    } catch (const std::bad_alloc&) {
        throw LaunchError(fmt::format("error: kernel \"{}\": out of memory", kernel.name()));
    }

    const DeviceOptions options;
    const Profile& profile;
    const Workers workers;
};

Device::Device(DeviceOptions options) : state_(std::make_shared<State>(std::move(options))) {}

const DeviceOptions& Device::options() const {
    return state_->options;
}

LaunchReport Device::prepare(const Kernel& kernel, Dim3 cubes, Dim3 dim,
                             std::span<const Argument> arguments) const {
    return state_->launch(kernel, *kernel.state_, cubes, dim, arguments, false, {});
}

LaunchReport Device::launch(const Kernel& kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments,
                            const std::stop_token& cancel) const {
    return state_->launch(kernel, *kernel.state_, cubes, dim, arguments, true, cancel);
}

std::string Device::listing(const Kernel& kernel, Dim3 dim, Listing form, Dim3 cubes,
                            std::span<const Argument> arguments) const {
    check_limits(state_->profile, kernel.ir(), kernel.ir().cluster, dim);
    kernel.state_->check_features(state_->profile);
    if (form == Listing::Lowered) return lowered_text(kernel.ir(), state_->specialisation(dim));
    if (form == Listing::Cuda || form == Listing::OpenCl) {
        const gpu::Language language = form == Listing::Cuda ? gpu::Language::Cuda : gpu::Language::OpenCl;
        return gpu::emit(kernel.ir(), gpu::target_for(language, state_->specialisation(dim), options())).text;
    }
    passes::Specialisation wanted = state_->specialisation(dim);
    std::optional<Bindings> bindings;
    std::optional<LaunchValues> values;
    if (!arguments.empty()) {
        fit(wanted, bindings.emplace(kernel, arguments));
        if (state_->options.specialise) values = {bindings->own(), cubes};
    }
    KernelState fresh(kernel.ir());
    Seconds unused{};
    const passes::Lowered& lowered = fresh.variant(wanted, values ? &*values : nullptr, unused).lowered();
    return form == Listing::Llvm ? jit::llvm_listing(lowered) : jit::assembly_listing(lowered);
}

} // namespace cuberef
