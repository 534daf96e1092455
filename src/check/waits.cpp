#include "check/waits.hpp"

#include <utility>

namespace cuberef::check {

using ir::Opcode;

void Waits::begin_cube() {
    earlier_promises_ += promises_.size();
    promises_.clear();
    units_.clear();
}

void Waits::observe(const interp::ProbeEvent& event, const Site& site) {
    if (units_.empty()) {
        units_.resize(subject_.units());
        promises_.emplace_back();
    }
    event.active.for_each_unit([&](u32 unit) {
        if (ir::takes_barrier(site.code))
            at_barrier(site, unit, event.operand(0, unit), event.operand(1, unit));
        else
            without_barrier(event, site.code, units_[unit], unit);
    });
    ordering_.tick();
}

u32 Waits::add_promise(u32 successor) {
    promises_.push_back({.successor = successor});
    return promises_.size() - 1;
}

void Waits::without_barrier(const interp::ProbeEvent& event, Opcode code, Unit& own, u32 unit) {
    if (is_copy(code))
        own.copy = add_promise(opened(code == Opcode::TmaStore ? own.open_stores : own.open_copies));
    if (code == Opcode::TmaCommitGroup) own.store_groups.push_back(std::exchange(own.open_stores, 0));
    if (code != Opcode::TmaWaitGroup && code != Opcode::TmaWaitGroupRead) return;
    for (std::size_t side = 0; side < (code == Opcode::TmaWaitGroup ? 2 : 1); ++side)
        for (std::size_t& next = own.awaited_groups[side];
             next + event.operand(0, unit) < own.store_groups.size(); ++next)
            promises_[own.store_groups[next]].awaited[side] = ordering_.now();
}

void Waits::at_barrier(const Site& site, u32 unit, u32 index, u64 phase) {
    Unit& own = units_[unit];
    u32 promise = 0;
    if (is_copy(site.code)) promise = own.copy = add_promise();
    if (site.code == Opcode::CommitCopyAsync && own.open_copies != 0) {
        // A later commit covers these copies too.
        promise = std::exchange(own.open_copies, add_promise());
        promises_[promise].successor = own.open_copies;
    }
    const ir::Memory& barriers = subject_.kernel.memories[site.memory];
    if (index >= barriers.length) return;
    const bool waits = site.code == Opcode::BarrierWait || site.code == Opcode::BarrierWaitParity;

    if (barriers.space == ir::Space::Local) {
        if (promise != 0) own.local_waits.push_back({promise, site.memory, index, phase});
        if (!waits) return;
        std::erase_if(own.local_waits, [&](const LocalWait& wait) {
            const bool is_over = wait.memory == site.memory && wait.index == index && wait.phase < phase;
            if (is_over) promises_[wait.promise].awaited.fill(ordering_.now());
            return is_over;
        });
        return;
    }

    const Ordering::Phase numbered = ordering_.phase_of(site.memory, index, phase);
    if (waits) ordering_.enter(unit, numbered);
    if (site.code == Opcode::BarrierInit) ordering_.restart(numbered.barrier);
    if (site.code == Opcode::BarrierArrive || site.code == Opcode::BarrierArriveTx)
        ordering_.arrive(unit, numbered);
    if (promise == 0) return;
    promises_[promise].phase = numbered;
    // A phase that expects a copy's bytes cannot end without it.
    if (site.code != Opcode::MemcpyAsyncTx && !ir::is_tma_copy(site.code))
        promises_[promise].made = ordering_.now();
}

bool Waits::is_over(u64 copy, u32 owner, bool writes, std::optional<u32> unit) const {
    if (copy < earlier_promises_) return true;
    // The profiles that have copies order both memories alike.
    const auto has_passed = [&](Time time) {
        return time != never &&
               (ordering_.is_settled(time, true) || (unit && ordering_.precedes(owner, time, *unit)));
    };
    const auto has_ended = [&](Ordering::Phase phase) {
        return ordering_.is_settled(phase) || (unit && ordering_.precedes(phase, *unit));
    };
    for (u64 at = copy - earlier_promises_; at != 0; at = promises_[at].successor) {
        const Promise& promise = promises_[at];
        if (has_passed(promise.awaited[writes ? 1 : 0]) ||
            (promise.phase && has_ended(*promise.phase) && has_passed(promise.made)))
            return true;
    }
    return false;
}

} // namespace cuberef::check
