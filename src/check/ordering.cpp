#include "check/ordering.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::check {
namespace {

/// A GPU can only wait for the last two. A wait for an older one counts as one for the oldest of these.
constexpr u64 kept_phases = 8;

void join(std::vector<u64>& clock, const std::vector<u64>& other) {
    std::ranges::transform(other, clock, clock.begin(), std::ranges::max);
}

} // namespace

Ordering::Ordering(const Subject& subject) : subject_(subject), clocks_(subject.units()) {
    for (const ir::Memory& memory : subject.kernel.memories) {
        first_barriers_.push_back(barriers_.size());
        if (memory.holds == ir::Holds::Barriers && memory.space == ir::Space::Shared)
            barriers_.resize(barriers_.size() + memory.length);
    }
}

void Ordering::begin_cube() {
    settled_.fill(++now_);
    if (std::exchange(has_clocks_, false)) std::ranges::fill(clocks_, nullptr);
    std::ranges::fill(barriers_, BarrierObject{});
}

void Ordering::pass_barrier(ir::Opcode barrier) {
    ++now_;
    for (const bool shared : {false, true})
        if (subject_.orders(barrier, shared)) settled_[shared ? 1 : 0] = now_;
    for (BarrierObject& object : barriers_)
        object.settled = object.seen;
}

void Ordering::pass_plane_barrier(const interp::Mask& active) {
    std::shared_ptr<Clock> joint;
    std::shared_ptr<const Clock> last_joined;
    u32 plane = ~0U;
    active.for_each_unit([&](u32 unit) {
        if (std::exchange(plane, unit / subject_.plane()) != unit / subject_.plane()) {
            joint = std::make_shared<Clock>(clock_size());
            last_joined = nullptr;
        }
        if (const std::shared_ptr<const Clock>& own = clocks_[unit]; own && own != last_joined) {
            join(*joint, *own);
            last_joined = own;
        }
        (*joint)[unit] = now_;
        clocks_[unit] = joint;
    });
    has_clocks_ = true;
    ++now_;
}

Ordering::Phase Ordering::phase_of(u32 memory, u32 index, u64 number) const {
    const u32 barrier = first_barriers_[memory] + index;
    return {barrier, barriers_[barrier].start + number};
}

void Ordering::restart(u32 barrier) {
    BarrierObject& object = barriers_[barrier];
    object.start = object.oldest = std::max(object.seen, object.oldest + object.ends.size());
    object.ends.clear();
}

bool Ordering::repeats_step(u32 unit, Phase phase) {
    if (last_.before == clocks_[unit] && last_.phase.barrier == phase.barrier &&
        last_.phase.number == phase.number)
        return true;
    last_ = {clocks_[unit], nullptr, phase};
    return false;
}

void Ordering::arrive(u32 unit, Phase phase) {
    BarrierObject& object = barriers_[phase.barrier];
    std::vector<Clock>& ends = object.ends;
    if (ends.empty()) ends.emplace_back(clock_size());
    object.oldest = std::max(object.oldest + 2 * kept_phases, phase.number) - 2 * kept_phases;
    while (object.oldest + ends.size() <= phase.number) {
        ends.push_back(ends.back());
        if (ends.size() <= kept_phases) continue;
        ends.erase(ends.begin());
        ++object.oldest;
    }
    const bool is_joined = repeats_step(unit, phase) || !clocks_[unit];
    for (Clock& end : std::span(ends).subspan(std::max(phase.number, object.oldest) - object.oldest)) {
        if (!is_joined) join(end, *clocks_[unit]);
        end[unit] = now_;
    }
}

void Ordering::enter(u32 unit, Phase phase) {
    BarrierObject& object = barriers_[phase.barrier];
    if (phase.number == object.start || object.ends.empty()) return;
    if (!repeats_step(unit, phase)) {
        const u64 last = std::clamp(phase.number - 1, object.oldest, object.oldest + object.ends.size() - 1);
        auto clock = std::make_shared<Clock>(object.ends[last - object.oldest]);
        (*clock)[subject_.units() + phase.barrier] = phase.number;
        if (clocks_[unit]) join(*clock, *clocks_[unit]);
        last_.after = std::move(clock);
        object.seen = std::max(object.seen, phase.number);
    }
    clocks_[unit] = last_.after;
    has_clocks_ = true;
}

void Ordering::tick() {
    last_ = {};
    ++now_;
}

} // namespace cuberef::check
