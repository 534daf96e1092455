#pragma once

#include "check/ordering.hpp"
#include "check/sites.hpp"
#include "interp/observer.hpp"

namespace cuberef::check {

/// Follows one cube's barrier objects and asynchronous copies, and so knows who has waited for which copy.
class Waits {
public:
    Waits(const Subject& subject, Ordering& ordering) : subject_(subject), ordering_(ordering) {}

    void begin_cube();
    /// For a probe whose role is `Async`.
    void observe(const interp::ProbeEvent& event, const Site& site);

    /// The number of the copy that the unit started last. Numbers rise from cube to cube.
    u64 copy_of(u32 unit) const { return earlier_promises_ + units_[unit].copy; }
    /// Whether the reads or the `writes` of a copy by `owner` happen before what `unit` does now. Without a
    /// unit: before what any does.
    bool is_over(u64 copy, u32 owner, bool writes, std::optional<u32> unit) const;

private:
    using Time = Ordering::Time;
    static constexpr Time never = ~Time{0};

    /// A copy, or a group of them. It is over once either kind of wait has been made, or `successor` is over.
    struct Promise {
        /// When its own unit had waited for its reads, and for its writes.
        std::array<Time, 2> awaited{never, never};
        /// Or else the end of this phase, if the unit is known to have got past `made`: until then the phase
        /// could end without it.
        std::optional<Ordering::Phase> phase{};
        Time made = 0;
        u32 successor = 0;
    };

    /// A promise that waits for a phase of a unit's own barrier.
    struct LocalWait {
        u32 promise, memory;
        u64 index, phase;
    };

    struct Unit {
        u32 copy = 0;
        /// What the next `commit_copy_async` and `tma_commit_group` will close, or 0.
        u32 open_copies = 0, open_stores = 0;
        std::vector<u32> store_groups{};
        /// How many of those have been waited for, in the two ways.
        std::array<std::size_t, 2> awaited_groups{};
        std::vector<LocalWait> local_waits{};
    };

    u32 add_promise(u32 successor = 0);
    u32 opened(u32& group) { return group != 0 ? group : group = add_promise(); }
    void without_barrier(const interp::ProbeEvent& event, ir::Opcode code, Unit& own, u32 unit);
    void at_barrier(const Site& site, u32 unit, u32 index, u64 phase);

    const Subject& subject_;
    Ordering& ordering_;
    /// Both are empty until the cube's first probe. Promise 0 is none.
    std::vector<Promise> promises_;
    std::vector<Unit> units_;
    u64 earlier_promises_ = 0;
};

} // namespace cuberef::check
