#pragma once

#include "check/arrivals.hpp"
#include "check/screen.hpp"
#include "check/tally.hpp"
#include "check/written_bytes.hpp"

namespace cuberef::check {

/// One run of a `Trace` probe in the traced unit.
struct TraceEvent {
    u32 probe;
    std::vector<u64> words;
};

struct Observations {
    static constexpr std::size_t most_trace_events = 100'000;

    Tallies tallies;
    std::vector<TraceEvent> trace;
    bool is_trace_cut = false;
    /// The last write to the watched element, and its probe.
    std::optional<std::pair<UnitId, u32>> last_write;

    void add(Observations&& more);
};

/// One thread's observer for the main run: it counts faults, and feeds the screen.
class Inspector final : public interp::Observer {
public:
    /// `watched` is empty if nothing is.
    Inspector(const Subject& subject, const Sites& sites, Screen& screen, const WrittenBytes& written,
              std::span<const std::byte> watched);

    void observe(const interp::ProbeEvent& event) override;
    Observations& observations() { return seen_; }

private:
    Instance instance(const interp::ProbeEvent& event, u32 unit) const;
    void count_fault(const interp::ProbeEvent& event);
    void count_unwritten(const interp::ProbeEvent& event);
    void depart(const interp::ProbeEvent& event, const Site& site);
    void require_whole_planes(const interp::ProbeEvent& event);
    /// Counts a fault at `probe` if only some units from `first` up to `last` are `present`.
    void require(u32 probe, const UnitSet& present, u32 first, u32 last);
    void trace(const interp::ProbeEvent& event);
    void watch(const interp::ProbeEvent& event, const Site& site);

    const Subject& subject_;
    const Sites& sites_;
    Screen::Hand hand_;
    const WrittenBytes& written_;
    std::span<const std::byte> watched_;
    u64 cube_ = ~u64{0};
    u64 step_ = 0;
    Arrivals arrivals_;
    Observations seen_;
};

} // namespace cuberef::check
