#include "runtime/execution.hpp"

#include "ir/diagnostic.hpp"
#include "jit/jit.hpp"
#include "runtime/atomic_log.hpp"
#include "runtime/failure_log.hpp"
#include "runtime/message_log.hpp"
#include "runtime/tiering.hpp"

#include <fmt/core.h>

namespace cuberef::runtime {

std::string why_stopped(Seconds timeout, const std::stop_token& cancel) {
    if (cancel.stop_requested()) return "the launch was cancelled";
    return fmt::format("the launch passed its timeout of {} s", timeout.count());
}

Execution::Execution(const DeviceOptions& options, const Workers& workers, Bindings& bindings, Dim3 cubes,
                     LaunchReport& report, const std::stop_token& cancel)
    : options_(options), workers_(workers), bindings_(bindings), report_(report),
      frame_{.bindings = bindings.data(), .cubes = cubes}, cancel_(cancel), on_cancel_(cancel, Stop{frame_}) {
}

void Execution::run(Variant& variant, interp::Observers* observers, bool on_one_thread) {
    if (!watchdog_) watchdog_.emplace(options_.timeout, frame_.stop);
    std::optional<AtomicLog> log;
    if (const auto& layout = variant.atomic_log())
        bindings_.add(layout->parameter, log.emplace(*layout).binding());
    std::optional<MessageLog> messages;
    if (const passes::MessageLogLayout& layout = variant.lowered().messages; !layout.sites.empty())
        bindings_.add(layout.parameter, messages.emplace(layout).binding());
    std::optional<FailureLog> failures;
    if (const std::optional<u32> parameter = variant.lowered().failures.parameter)
        bindings_.add(*parameter, failures.emplace(variant.lowered()).binding());
    frame_.observers = observers;
    frame_.schedule = observers != nullptr ? options_.schedule : 0;
    on_one_thread_ = on_one_thread;

    AtomicLog* atomics = log ? &*log : nullptr;
    const u32 outcome = frame_.schedule != 0 ? run_scheduled(variant, atomics) : run_tiered(variant, atomics);
    if (failures) failures->check(frame_.bindings);
    if (outcome != engine::finished) report_stop(variant.lowered().kernel, outcome - 1);
    report_.messages.clear();
    if (messages) messages->add_to(report_);
}

void Execution::report_stop(const ir::Kernel& kernel, u32 line) const {
    std::optional<ir::Location> loop;
    ir::walk(kernel.body, [&](const ir::Op& op) {
        if (op.code == ir::Opcode::Loop && op.location.line == line) loop = op.location;
    });
    const std::string cause = why_stopped(options_.timeout, cancel_) + (loop ? " in this loop" : "");
    throw LaunchError(ir::diagnostic(kernel, loop.value_or(kernel.location), cause));
}

u32 Execution::run_tiered(Variant& variant, AtomicLog* log) {
    const u64 total = frame_.cubes.volume();
    const double expected = static_cast<double>(total) * std::max(1U, options_.expected_launches);
    const bool may_compile =
        options_.engine == Engine::Auto && jit::is_built() && frame_.observers == nullptr;
    u64 done = 0;
    Tiering tiering(variant, options_);
    while (may_compile && report_.engine == Engine::Interp && done < total) {
        if (tiering.should_compile(expected - static_cast<double>(done))) {
            report_.engine = Engine::Jit;
            break;
        }
        const u64 wave = tiering.next_wave(total - done);
        const auto start = std::chrono::steady_clock::now();
        if (const u32 outcome = run_cubes(variant, log, done, done + wave); outcome != engine::finished)
            return outcome;
        tiering.record(wave, std::chrono::steady_clock::now() - start);
        done += wave;
    }
    return done < total ? run_cubes(variant, log, done, total) : engine::finished;
}

u32 Execution::run_scheduled(Variant& variant, AtomicLog* log) {
    const u64 total = frame_.cubes.volume();
    for (u64 turn = 0; turn < total; ++turn) {
        const u64 cube = engine::scheduled(turn, total, frame_.schedule);
        if (const u32 outcome = run_cubes(variant, log, cube, cube + 1); outcome != engine::finished)
            return outcome;
    }
    return engine::finished;
}

u32 Execution::run_cubes(Variant& variant, AtomicLog* log, u64 first, u64 last) {
    const engine::Executable& code = variant.code(report_.engine, options_, report_.compile_time);
    if (log == nullptr)
        return workers_.run(code, frame_, first, last, on_one_thread_ || variant.lowered().order.cubes);
    // As many cubes at a time as the log has room for.
    for (; first < last; first += passes::AtomicLogLayout::ring) {
        const u64 end = std::min(last, first + passes::AtomicLogLayout::ring);
        if (const u32 outcome = workers_.run(code, frame_, first, end, on_one_thread_);
            outcome != engine::finished)
            return outcome;
        log->commit(frame_.bindings, first, end);
    }
    return engine::finished;
}

} // namespace cuberef::runtime
