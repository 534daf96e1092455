#pragma once

#include "check/subject.hpp"
#include "interp/program.hpp"

namespace cuberef::check {

/// Which accesses of one cube happen before which. Time moves on at each synchronisation.
class Ordering {
public:
    using Time = u64;

    /// A phase of a shared barrier object. Its number counts on when the barrier is initialised again.
    struct Phase {
        u32 barrier;
        u64 number;
    };

    explicit Ordering(const Subject& subject);

    Time now() const { return now_; }
    void begin_cube();
    void pass_barrier(ir::Opcode barrier);
    /// The active units of each plane meet.
    void pass_plane_barrier(const interp::Mask& active);

    /// `number` counts from the barrier's last `restart`.
    Phase phase_of(u32 memory, u32 index, u64 number) const;
    void restart(u32 barrier);
    /// All that the unit has done or knows of happens before the phase ends.
    void arrive(u32 unit, Phase phase);
    /// The unit has seen the end of every phase before this one.
    void enter(u32 unit, Phase phase);
    /// Must follow the arrivals or entries of each op.
    void tick();

    /// Whether all that any unit did at `time` happens before all that any does now.
    bool is_settled(Time time, bool shared) const { return time < settled_[shared ? 1 : 0]; }
    /// Otherwise: whether what `earlier` did at `time` happens before what `unit` does now.
    bool precedes(u32 earlier, Time time, u32 unit) const {
        return earlier == unit || (clocks_[unit] && time <= (*clocks_[unit])[earlier]);
    }
    /// The same two for the end of a phase.
    bool is_settled(Phase phase) const { return phase.number < barriers_[phase.barrier].settled; }
    bool precedes(Phase phase, u32 unit) const {
        return clocks_[unit] && phase.number < (*clocks_[unit])[subject_.units() + phase.barrier];
    }

private:
    /// For each unit, the latest time up to which its accesses are known to be over. Then for each shared
    /// barrier object, how many of its phases are.
    using Clock = std::vector<Time>;

    struct BarrierObject {
        /// The numbers of its phase 0, and of the first of `ends`.
        u64 start = 0, oldest = 0;
        /// What is known at the end of each of the latest phases.
        std::vector<Clock> ends{};
        /// How many phases any unit has seen end, and how many of those a cube barrier has told to all.
        u64 seen = 0, settled = 0;
    };

    /// Neighbouring units mostly repeat each other's step.
    struct Step {
        std::shared_ptr<const Clock> before{}, after{};
        Phase phase{~0U, 0};
    };

    std::size_t clock_size() const { return subject_.units() + barriers_.size(); }
    /// Also makes this the last step.
    bool repeats_step(u32 unit, Phase phase);

    const Subject& subject_;
    Time now_ = 1;
    std::array<Time, 2> settled_{};
    /// Units that have met share one. Null knows nothing.
    std::vector<std::shared_ptr<const Clock>> clocks_;
    bool has_clocks_ = false;
    /// By the memory's number.
    std::vector<u32> first_barriers_;
    std::vector<BarrierObject> barriers_;
    Step last_;
};

} // namespace cuberef::check
