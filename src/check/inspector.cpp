#include "check/inspector.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::check {

using interp::ProbeEvent;

void Observations::add(Observations&& more) {
    for (const auto& [key, tally] : more.tallies)
        tallies[key].add(tally);
    if (!more.trace.empty()) trace = std::move(more.trace);
    is_trace_cut |= more.is_trace_cut;
    last_write = std::max(last_write, more.last_write);
}

Inspector::Inspector(const Subject& subject, const Sites& sites, Screen& screen, const WrittenBytes& written,
                     std::span<const std::byte> watched)
    : subject_(subject), sites_(sites), hand_(screen), written_(written), watched_(watched) {}

void Inspector::observe(const ProbeEvent& event) {
    if (std::exchange(cube_, event.cube) != event.cube) {
        step_ = 0;
        hand_.begin_cube();
    }
    ++step_;
    const Site& site = sites_.probes[event.probe];
    switch (site.role) {
    case Role::Access: return hand_.access(event, site.code);
    case Role::BarrierArrival: return arrivals_.arrive(event);
    case Role::BarrierDeparture: return depart(event, site);
    case Role::PlaneBarrier:
    case Role::WholePlane: return require_whole_planes(event);
    case Role::AskWritten: return written_.ask(event, site);
    case Role::MarkWritten: return written_.mark(event, site);
    case Role::Watch: return watch(event, site);
    case Role::Trace: return trace(event);
    default: return is_unwritten_use(site.role) ? count_unwritten(event) : count_fault(event);
    }
}

Instance Inspector::instance(const ProbeEvent& event, u32 unit) const {
    Instance made{{cube_, unit}, step_};
    for (std::size_t i = 0; i < event.operands.size(); ++i)
        made.details[i] = event.operand(i, unit);
    return made;
}

void Inspector::count_fault(const ProbeEvent& event) {
    const u32 count = UnitSet(event.active).count(0, subject_.units());
    seen_.tallies[{event.probe}].add(instance(event, event.active.lowest_unit()), count);
}

void Inspector::count_unwritten(const ProbeEvent& event) {
    Tally* tally = nullptr;
    u32 last_load = 0;
    event.active.for_each_unit([&](u32 unit) {
        const auto load = static_cast<u32>(event.operand(0, unit) >> sites_.index_bits);
        if (std::exchange(last_load, load) == load) return void(++tally->count);
        tally = &seen_.tallies[{event.probe, load - 1}];
        tally->add(instance(event, unit));
    });
}

/// A barrier that some units miss still orders them all, so that the one fault gives one finding.
void Inspector::depart(const ProbeEvent& event, const Site& site) {
    const auto require_all = [&](const Arrivals::Barrier& barrier) {
        require(barrier.probe, barrier.present, 0, subject_.units());
    };
    if (arrivals_.depart(event, require_all)) hand_.pass_barrier(site.code);
}

void Inspector::require_whole_planes(const ProbeEvent& event) {
    const UnitSet present(event.active);
    for (u32 first = 0; first < subject_.units(); first += subject_.plane())
        require(event.probe, present, first, std::min(first + subject_.plane(), subject_.units()));
}

void Inspector::require(u32 probe, const UnitSet& present, u32 first, u32 last) {
    if (const u32 count = present.count(first, last); count == 0 || count == last - first) return;
    Tally& tally = seen_.tallies[{probe}];
    if (tally.count > 0 && tally.first.unit.cube <= cube_) return void(++tally.count);
    Instance found{{cube_, 0}, step_};
    for (u32 unit = last; unit-- > first;) {
        if (present.has(unit))
            found.unit.unit = unit;
        else
            found.absent.push_back(unit);
    }
    std::ranges::reverse(found.absent);
    tally.add(found);
}

void Inspector::trace(const ProbeEvent& event) {
    const UnitId traced = subject_.options.trace.value_or(UnitId{});
    if (traced.cube != cube_ || !UnitSet(event.active).has(traced.unit)) return;
    seen_.is_trace_cut = seen_.trace.size() == Observations::most_trace_events;
    if (seen_.is_trace_cut) return;
    TraceEvent& noted = seen_.trace.emplace_back(TraceEvent{event.probe, {}});
    for (std::size_t i = 0; i < event.operands.size(); ++i)
        noted.words.push_back(event.operand(i, traced.unit));
}

void Inspector::watch(const ProbeEvent& event, const Site& site) {
    const auto [data, bytes] = subject_.bindings[site.memory];
    const u64 size = site.type.bytes();
    const auto begin = reinterpret_cast<std::uintptr_t>(watched_.data());
    const u64 count = bytes / size;
    event.active.for_each_unit([&](u32 unit) {
        const u64 index = event.operand(0, unit);
        const u64 address = reinterpret_cast<std::uintptr_t>(data) + index * size;
        if (index < count && address < begin + watched_.size() && begin < address + size &&
            (!seen_.last_write || seen_.last_write->first.cube <= cube_))
            seen_.last_write = {{cube_, unit}, event.probe};
    });
}

} // namespace cuberef::check
