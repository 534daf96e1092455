#include "check/ledger.hpp"

#include <algorithm>
#include <utility>

namespace cuberef::check {

Ledger::Ledger(const Subject& subject, const Sites& sites, const CellMap& map, std::span<const u64> pages,
               bool between_cubes)
    : subject_(subject), sites_(sites), map_(map), between_cubes_(between_cubes), ordering_(subject),
      is_tracked_(map.pages()), pages_(map.pages()) {
    for (const u64 page : pages)
        is_tracked_[page] = true;
}

void Ledger::observe(const interp::ProbeEvent& event) {
    if (std::exchange(cube_, event.cube) != event.cube) {
        step_ = 0;
        ordering_.begin_cube();
        waits_.begin_cube();
    }
    ++step_;
    const Site& site = sites_.probes[event.probe];
    if (site.role == Role::Access)
        access(event);
    else if (site.role == Role::Async)
        waits_.observe(event, site);
    else if (site.role == Role::PlaneBarrier)
        ordering_.pass_plane_barrier(event.active);
    else if (site.role == Role::BarrierArrival)
        arrivals_.arrive(event);
    else if (site.role == Role::BarrierDeparture && arrivals_.depart(event, [](const Arrivals::Barrier&) {}))
        ordering_.pass_barrier(site.code);
}

void Ledger::access(const interp::ProbeEvent& event) {
    const Reach& reach = map_[event.probe];
    const bool changes = writes(code_of(event.probe));
    event.active.for_each_unit([&](u32 unit) {
        const Access access{event.probe,
                            unit,
                            event.operand(0, unit),
                            event.operands.size() > 1 ? event.operand(1, unit) : 0,
                            reach.in_copy ? waits_.copy_of(unit) : ordering_.now(),
                            reach.shared};
        if (access.index >= reach.count) return;
        for (u64 at = reach.first_cell + access.index * reach.span, end = at + reach.span; at < end; ++at) {
            if (!is_tracked_[at / page_cells]) continue;
            std::vector<Cell>& page = pages_[at / page_cells];
            if (page.empty()) page.resize(page_cells);
            Cell& cell = page[at % page_cells];
            rivals_.clear();
            compare_with(cell.writes, access);
            if (changes) compare_with(cell.reads, access);
            note(changes ? cell.writes : cell.reads, access);
            if (between_cubes_ && !reach.shared) compare_with_past(cell.past, access);
        }
    });
}

bool Ledger::is_settled(const Record& record, bool shared) const {
    if (!map_[record.probe].in_copy) return ordering_.is_settled(record.when, shared);
    return waits_.is_over(record.when, 0, writes(code_of(record.probe)), std::nullopt);
}

bool Ledger::precedes(const Record& record, u32 earlier, const Access& access) const {
    if (!map_[record.probe].in_copy) return ordering_.precedes(earlier, record.when, access.unit);
    return (map_[access.probe].in_copy && access.when == record.when) ||
           waits_.is_over(record.when, earlier, writes(code_of(record.probe)), access.unit);
}

void Ledger::compare_with(u32& list, const Access& access) {
    for (u32* link = &list; *link != 0;) {
        Record& record = records_[*link];
        if (is_settled(record, access.shared)) {
            drop(*link);
            continue;
        }
        link = &record.next;
        if (!conflict(code_of(record.probe), code_of(access.probe))) continue;
        for (u64 rest = record.lanes; rest != 0; rest &= rest - 1) {
            const u32 earlier = record.first_unit + std::countr_zero(rest);
            if (precedes(record, earlier, access)) continue;
            report(record, {cube_, earlier}, access);
            break;
        }
    }
}

/// A unit's access takes the place of its older ones at the same probe: what races with those races with it.
void Ledger::note(u32& list, const Access& access) {
    const u32 lane = access.unit & (subject_.plane() - 1);
    Record fresh{.probe = access.probe,
                 .first_unit = access.unit - lane,
                 .lanes = u64{1} << lane,
                 .when = access.when,
                 .value = access.value};
    bool is_noted = false;
    for (u32* link = &list; *link != 0;) {
        Record& record = records_[*link];
        const bool is_alike = record.probe == fresh.probe && record.first_unit == fresh.first_unit;
        if (is_alike) record.lanes &= ~fresh.lanes;
        if (is_alike && record.when == fresh.when) {
            record.lanes |= fresh.lanes;
            record.value = fresh.value;
            if (record.is_sole) return;
            is_noted = true;
        } else if (is_settled(record, access.shared) || (is_alike && record.lanes == 0)) {
            drop(*link);
            continue;
        }
        fresh.is_sole &= !is_alike;
        link = &record.next;
    }
    if (!is_noted) add(list, fresh);
}

void Ledger::compare_with_past(u32& list, const Access& access) {
    bool is_noted = false;
    for (u32 at = list; at != 0; at = records_[at].next) {
        Record& record = records_[at];
        is_noted |= record.probe == access.probe;
        if (record.when != cube_ && conflict(code_of(record.probe), code_of(access.probe)))
            report(record, {record.when, record.first_unit}, access);
        else if (record.when == cube_ && record.probe == access.probe)
            record.value = access.value;
    }
    if (!is_noted)
        add(list, {.probe = access.probe, .first_unit = access.unit, .when = cube_, .value = access.value});
}

void Ledger::report(const Record& earlier, UnitId unit, const Access& access) {
    const Site& first = sites_.probes[earlier.probe];
    const Site& second = sites_.probes[access.probe];
    const bool same_value = ir::is_store(first.code) && ir::is_store(second.code) &&
                            first.type.bytes() == second.type.bytes() && earlier.value == access.value;
    const bool is_known = std::ranges::find(rivals_, earlier.probe) != rivals_.end();
    if (is_known && same_value) return;
    Tally& tally = tallies_[{access.probe, earlier.probe}];
    tally.same_value &= same_value;
    if (is_known) return;
    rivals_.push_back(earlier.probe);
    tally.add({.unit = {cube_, access.unit}, .step = step_, .details = {access.index}, .other = unit});
}

void Ledger::add(u32& list, Record record) {
    record.next = list;
    if (spare_ != 0) {
        list = std::exchange(spare_, records_[spare_].next);
        records_[list] = record;
    } else {
        list = static_cast<u32>(records_.size());
        records_.push_back(record);
    }
}

void Ledger::drop(u32& link) {
    const u32 dropped = std::exchange(link, records_[link].next);
    records_[dropped].next = std::exchange(spare_, dropped);
}

} // namespace cuberef::check
