#pragma once

#include "check/subject.hpp"
#include "interp/program.hpp"

namespace cuberef::check {

/// Which accesses of one cube happen before which. Time moves on at each synchronisation.
class Ordering {
public:
    using Time = u64;

    explicit Ordering(const Subject& subject) : subject_(subject), clocks_(subject.units()) {}

    Time now() const { return now_; }
    void begin_cube();
    void pass_barrier(ir::Opcode barrier);
    /// The active units of each plane meet.
    void pass_plane_barrier(const interp::Mask& active);

    /// Whether all that any unit did at `time` happens before all that any does now.
    bool is_settled(Time time, bool shared) const { return time < settled_[shared ? 1 : 0]; }
    /// Otherwise: whether what `earlier` did at `time` happens before what `unit` does now.
    bool precedes(u32 earlier, Time time, u32 unit) const {
        return earlier == unit || (clocks_[unit] && time <= (*clocks_[unit])[earlier]);
    }

private:
    /// For each unit, the latest time up to which its accesses are known to be over.
    using Clock = std::vector<Time>;

    const Subject& subject_;
    Time now_ = 1;
    std::array<Time, 2> settled_{};
    /// Units that have met share one. Null knows nothing.
    std::vector<std::shared_ptr<const Clock>> clocks_;
    bool has_clocks_ = false;
};

} // namespace cuberef::check
