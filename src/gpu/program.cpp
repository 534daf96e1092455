#include "gpu/program.hpp"

#include "gpu/support.hpp"
#include "ir/float_environment.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <thread>

namespace cuberef::gpu {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a kernel may take to end once it has been asked to.
constexpr Seconds grace{2};

void refuse_if_stuck(const Driver& driver) {
    if (driver.is_stuck)
        throw LaunchError("error: " + driver.capabilities().name +
                          " still runs a kernel that could not be stopped; only a new process can use it");
}

/// The device's copies of a launch's buffers. Those that overlap on the host overlap there too.
class Copies {
public:
    Copies(Driver& driver, const Source& source, const engine::Binding* bindings)
        : driver_(driver), bindings_(bindings) {
        std::vector<u32> buffers;
        for (const Slot& slot : source.slots) {
            if (slot.kind == Slot::Kind::Offset) buffers.push_back(slot.memory);
            if (slot.kind == Slot::Kind::Pointer) places_[slot.memory] = {};
        }
        std::ranges::sort(buffers, {}, [&](u32 memory) { return start_of(memory); });
        for (auto first = buffers.begin(); first != buffers.end();) {
            u64 end = end_of(*first);
            auto last = first + 1;
            for (; last != buffers.end() && start_of(*last) < end; ++last)
                end = std::max(end, end_of(*last));
            // Each keeps its alignment, which atomics need.
            upload({first, last}, start_of(*first) % sizeof(u64), end);
            first = last;
        }
        for (const auto& [memory, place] : places_)
            if (!place.copy) upload({&memory, 1}, 0, end_of(memory));
    }

    u64 pointer(u32 memory) const { return reinterpret_cast<u64>(places_.at(memory).copy.get()); }
    u64 offset(u32 memory) const { return places_.at(memory).offset; }

    void download(u32 memory) const {
        const engine::Binding& binding = bindings_[memory];
        if (binding.bytes > 0)
            driver_.read(places_.at(memory).copy, offset(memory), {binding.data, binding.bytes});
    }

private:
    struct Place {
        Handle copy;
        u64 offset = 0;
    };

    u64 start_of(u32 memory) const { return reinterpret_cast<u64>(bindings_[memory].data); }
    u64 end_of(u32 memory) const { return start_of(memory) + bindings_[memory].bytes; }

    void upload(std::span<const u32> together, u64 padding, u64 end) {
        const u64 start = start_of(together[0]);
        // No driver allocates nothing, and a narrow atomic takes the whole word around it.
        const Handle copy = driver_.allocate(padding + end - start + sizeof(u32));
        if (end > start) driver_.write(copy, padding, {bindings_[together[0]].data, end - start});
        for (const u32 memory : together)
            places_.at(memory) = {copy, padding + start_of(memory) - start};
    }

    Driver& driver_;
    const engine::Binding* bindings_;
    std::map<u32, Place> places_;
};

} // namespace

Program::Program(const ir::Kernel& kernel, const Target& target, Driver& driver)
    : target_(target), source_(emit(kernel, target)), driver_(driver) {
    check({});
    refuse_if_stuck(driver);
    // The vendor's compiler reads literals and folds constants on this thread.
    const ir::DefaultFloatEnvironment environment;
    code_ = driver.compile(source_);
}

void Program::check(Dim3 cubes) const {
    check_support(driver_.capabilities(), source_, target_.vendor_math, cubes);
}

bool Program::launch(const engine::Binding* bindings, Dim3 cubes, Seconds timeout,
                     const std::stop_token& cancel) const {
    if (cubes.volume() == 0) return true;
    const std::scoped_lock lock(driver_.mutex);
    refuse_if_stuck(driver_);
    if (cancel.stop_requested()) return false;
    const Copies copies(driver_, source_, bindings);
    std::vector<u64> arguments;
    for (const Slot& slot : source_.slots) {
        u64& bits = arguments.emplace_back();
        switch (slot.kind) {
        case Slot::Kind::Value: std::memcpy(&bits, bindings[slot.memory].data, slot.bytes); break;
        case Slot::Kind::Pointer: bits = copies.pointer(slot.memory); break;
        case Slot::Kind::Length: bits = bindings[slot.memory].bytes / slot.unit; break;
        case Slot::Kind::Offset: bits = copies.offset(slot.memory) / slot.unit; break;
        case Slot::Kind::Stop:
            driver_.set_stop_flag(false);
            bits = reinterpret_cast<u64>(driver_.stop_flag().get());
        }
    }
    driver_.start(code_, source_, arguments, cubes);
    if (!wait(timeout, cancel)) return false;
    for (const Slot& slot : source_.slots)
        if (slot.written) copies.download(slot.memory);
    return true;
}

bool Program::wait(Seconds timeout, const std::stop_token& cancel) const {
    using Progress = Driver::Progress;
    const auto ends_within = [&](Seconds limit, const std::stop_token& sooner) {
        const Clock::time_point asked = Clock::now();
        for (Clock::time_point started = asked;;) {
            const Progress progress = driver_.progress(!target_.stoppable);
            if (progress == Progress::Done) return true;
            const Clock::time_point now = Clock::now();
            if (progress == Progress::Starting) started = now;
            if ((limit.count() > 0 && now - started > limit) || sooner.stop_requested()) return false;
            std::this_thread::sleep_for(std::min<Seconds>((now - asked) / 8, Seconds(0.01)));
        }
    };
    if (ends_within(timeout, cancel)) return true;
    driver_.set_stop_flag(true);
    driver_.is_stuck = !ends_within(grace, {});
    return false;
}

const Program& Programs::get(const ir::Kernel& kernel, const passes::Specialisation& specialisation,
                             const DeviceOptions& options, bool may_be_cancelled, Seconds& compile_time) {
    Driver& driver = driver_for(options.engine);
    Target target = target_for(options.engine == Engine::Cuda ? Language::Cuda : Language::OpenCl,
                               specialisation, options);
    target.stoppable = options.timeout.count() > 0 || may_be_cancelled;
    target.architecture = driver.capabilities().architecture;
    target.is_cpu = driver.capabilities().is_cpu;
    const std::scoped_lock lock(mutex_);
    for (const Program& known : known_)
        if (known.target() == target) return known;
    const Clock::time_point start = Clock::now();
    const Program& made = known_.emplace_front(kernel, target, driver);
    compile_time += Clock::now() - start;
    return made;
}

} // namespace cuberef::gpu
