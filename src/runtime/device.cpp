#include <cuberef/device.hpp>

#include "ir/diagnostic.hpp"
#include "jit/jit.hpp"
#include "runtime/atomic_log.hpp"
#include "runtime/bindings.hpp"
#include "runtime/message_log.hpp"
#include "runtime/profile.hpp"
#include "runtime/tiering.hpp"
#include "runtime/watchdog.hpp"
#include "runtime/workers.hpp"
#include "text/text.hpp"

#include <fmt/core.h>

#include <bit>

namespace cuberef {
namespace {

using namespace runtime;

constexpr u64 cache_bytes = u64{32} << 20;

DeviceOptions completed(DeviceOptions options) {
    if (options.plane == 0) options.plane = find_profile(options.profile).plane;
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
    if (options.engine == Engine::Jit) jit::require();
    return options;
}

[[noreturn]] void report_timeout(const ir::Kernel& kernel, u32 line, Seconds timeout) {
    std::optional<ir::Location> loop;
    ir::walk(kernel.body, [&](const ir::Op& op) {
        if (op.code == ir::Opcode::Loop && op.location.line == line) loop = op.location;
    });
    const std::string cause =
        fmt::format("the launch passed its timeout of {} s{}", timeout.count(), loop ? " in this loop" : "");
    throw LaunchError(ir::diagnostic(kernel, loop.value_or(kernel.location), cause));
}

/// The text must run by itself, so it has no logs for the runtime to read.
std::string lowered_text(ir::Kernel kernel, passes::Specialisation specialisation) {
    if (specialisation.bounds == Bounds::Validate) specialisation.bounds = Bounds::Checked;
    const auto drop_prints = [](ir::Region& region) {
        std::erase_if(region.ops, [](const ir::Op& op) { return op.code == ir::Opcode::Print; });
    };
    drop_prints(kernel.body);
    ir::walk(kernel.body, [&](ir::Op& op) { std::ranges::for_each(op.regions, drop_prints); });
    return text::print(passes::lower(std::move(kernel), specialisation).kernel);
}

} // namespace

bool is_available(Engine engine) {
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
          workers(options.threads) {}

    passes::Specialisation specialisation(Dim3 dim) const {
        return {
            .dim = dim, .plane = options.plane, .bounds = options.bounds, .matrix_rule = profile.matrix_rule};
    }

    /// The variant for this launch, with code for the engine that it starts on.
    Variant& prepare(KernelState& kernel, Dim3 cubes, Dim3 dim, const Bindings& bindings,
                     LaunchReport& report) const {
        check_limits(profile, kernel.ir(), cubes, dim);
        kernel.check_features(profile);
        passes::Specialisation wanted = specialisation(dim);
        wanted.aliased = bindings.aliased();
        wanted.large_buffers = bindings.largest_bytes() > ir::limits::array_bytes;
        wanted.exceeds_caches = bindings.largest_bytes() >= cache_bytes;
        Variant& variant = kernel.variant(wanted, report.compile_time);
        report.engine = options.engine;
        if (options.engine == Engine::Auto)
            report.engine = variant.is_ready(Engine::Jit) ? Engine::Jit : Engine::Interp;
        variant.code(report.engine, report.compile_time);
        return variant;
    }

    /// Runs as many cubes at a time as the log has room for.
    u32 run_logged(const engine::Executable& code, const engine::Frame& frame, u64 first, u64 last,
                   AtomicLog& log) const {
        for (; first < last; first += passes::AtomicLogLayout::ring) {
            const u64 end = std::min(last, first + passes::AtomicLogLayout::ring);
            if (const u32 outcome = workers.run(code, frame, first, end, false); outcome != engine::finished)
                return outcome;
            log.commit(frame.bindings, first, end);
        }
        return engine::finished;
    }

    u32 run(Variant& variant, const engine::Frame& frame, AtomicLog* log, LaunchReport& report) const {
        const u64 total = frame.cubes.volume();
        const auto run_cubes = [&](u64 first, u64 last) {
            const engine::Executable& code = variant.code(report.engine, report.compile_time);
            return log ? run_logged(code, frame, first, last, *log)
                       : workers.run(code, frame, first, last, variant.lowered().order.cubes);
        };
        const double expected = static_cast<double>(total) * std::max(1U, options.expected_launches);
        u64 done = 0;
        Tiering tiering(variant);
        while (options.engine == Engine::Auto && jit::is_built() && report.engine == Engine::Interp &&
               done < total) {
            if (tiering.should_compile(expected - static_cast<double>(done))) {
                report.engine = Engine::Jit;
                break;
            }
            const u64 wave = tiering.next_wave(total - done);
            const auto start = std::chrono::steady_clock::now();
            if (const u32 outcome = run_cubes(done, done + wave); outcome != engine::finished) return outcome;
            tiering.record(wave, std::chrono::steady_clock::now() - start);
            done += wave;
        }
        return done < total ? run_cubes(done, total) : engine::finished;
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
    LaunchReport report;
    state_->prepare(*kernel.state_, cubes, dim, Bindings(kernel, arguments), report);
    return report;
}

LaunchReport Device::launch(const Kernel& kernel, Dim3 cubes, Dim3 dim,
                            std::span<const Argument> arguments) const {
    Bindings bindings(kernel, arguments);
    LaunchReport report;
    Variant& variant = state_->prepare(*kernel.state_, cubes, dim, bindings, report);
    std::optional<AtomicLog> log;
    if (const auto& layout = variant.atomic_log())
        bindings.add(layout->parameter, log.emplace(*layout).binding());
    std::optional<MessageLog> messages;
    if (const passes::MessageLogLayout& layout = variant.lowered().messages; !layout.sites.empty())
        bindings.add(layout.parameter, messages.emplace(layout).binding());
    engine::Frame frame{.bindings = bindings.data(), .cubes = cubes};
    const Watchdog watchdog(options().timeout, frame.stop);
    if (const u32 outcome = state_->run(variant, frame, log ? &*log : nullptr, report);
        outcome != engine::finished)
        report_timeout(variant.lowered().kernel, outcome - 1, options().timeout);
    if (messages) messages->add_to(report);
    return report;
}

std::string Device::listing(const Kernel& kernel, Dim3 dim, Listing form) const {
    check_limits(state_->profile, kernel.ir(), kernel.ir().cluster, dim);
    kernel.state_->check_features(state_->profile);
    if (form == Listing::Lowered) return lowered_text(kernel.ir(), state_->specialisation(dim));
    passes::Lowered lowered = passes::lower(kernel.ir(), state_->specialisation(dim));
    passes::defer_atomics(lowered);
    return form == Listing::Llvm ? jit::llvm_listing(lowered) : jit::assembly_listing(lowered);
}

} // namespace cuberef
