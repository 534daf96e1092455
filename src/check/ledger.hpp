#pragma once

#include "check/arrivals.hpp"
#include "check/cell_map.hpp"
#include "check/tally.hpp"
#include "check/waits.hpp"
#include "interp/observer.hpp"

#include <deque>

namespace cuberef::check {

/// The exact search for races. For each cell of some pages it lists every access that a later one could race
/// with, so it finds each pair of lines, in whichever order they ran.
class Ledger final : public interp::Observer {
public:
    /// Roughly what it needs for a page.
    static constexpr u64 page_bytes = 140 * page_cells;

    /// With `between_cubes` it must see the whole launch.
    Ledger(const Subject& subject, const Sites& sites, const CellMap& map, std::span<const u64> pages,
           bool between_cubes);

    void observe(const interp::ProbeEvent& event) override;
    const Tallies& tallies() const { return tallies_; }

private:
    /// Accesses to one cell, at one probe and time, by units of one plane.
    struct Record {
        u32 next = 0;
        u32 probe = 0;
        u32 first_unit = 0;
        /// No older record has this probe and plane.
        bool is_sole = true;
        /// A bit for each unit from `first_unit` on.
        u64 lanes = 0;
        /// The time, or the number of the copy; in a cell's `past`, the cube.
        u64 when = 0;
        /// A hash of what was stored last.
        u64 value = 0;
    };

    /// Lists of records, by the number of the first. 0 is none.
    struct Cell {
        u32 reads = 0;
        u32 writes = 0;
        /// For each probe, the first unit of the launch to come.
        u32 past = 0;
    };

    /// One unit's access to one cell.
    struct Access {
        u32 probe;
        u32 unit;
        u64 index;
        u64 value;
        u64 when;
        bool shared;
    };

    void access(const interp::ProbeEvent& event);
    bool is_settled(const Record& record, bool shared) const;
    bool precedes(const Record& record, u32 earlier, const Access& access) const;
    void compare_with(u32& list, const Access& access);
    void note(u32& list, const Access& access);
    void compare_with_past(u32& list, const Access& access);
    void report(const Record& earlier, UnitId unit, const Access& access);
    void add(u32& list, Record record);
    void drop(u32& link);
    ir::Opcode code_of(u32 probe) const { return sites_.probes[probe].code; }

    const Subject& subject_;
    const Sites& sites_;
    const CellMap& map_;
    bool between_cubes_;
    Ordering ordering_;
    Waits waits_{subject_, ordering_};
    std::vector<bool> is_tracked_;
    /// Each is empty until it is touched.
    std::vector<std::vector<Cell>> pages_;
    std::deque<Record> records_{1};
    u32 spare_ = 0;
    u64 cube_ = ~u64{0};
    u64 step_ = 0;
    Arrivals arrivals_;
    /// The probes that the current access is known to race with.
    std::vector<u32> rivals_;
    Tallies tallies_;
};

} // namespace cuberef::check
