#pragma once

#include "passes/rewriter.hpp"

#include <unordered_set>

namespace cuberef::passes {

/// Rebuilds a core kernel as one loop of rounds. In each, a unit resumes where it stopped and runs on to its
/// next stop, so no barrier stands inside the kernel's own control flow. It leaves variables.
///
/// A unit's place is 0 while it runs, a stop's number while it skips ahead to resume there, and that number
/// plus `stopped` once it has stopped.
class Resumable : public Rewriter {
public:
    explicit Resumable(Kernel& kernel);

protected:
    static constexpr u32 stopped = 1U << 31;

    /// Whether units may stop in place of this op, or at the end of this If or Loop.
    virtual bool has_stop(const Op& op) = 0;
    /// Emits that stop, with one call of `pause`. Its number is `next_stop()`.
    virtual void stop(const Op& op) = 0;
    /// Emits what follows each round, which must leave the loop in the end.
    virtual void end_round() = 0;

    /// Running units stop here if `on_arrival` holds, and resuming ones again if `stay` does.
    void pause(Value on_arrival, Value stay);
    u32 next_stop() const { return next_stop_; }
    /// How many stops the regions of `op` hold.
    u32 stops_inside(const Op& op);

    Term place() { return term(builder().get(place_)); }
    void set_place(Value place) { builder().set(place_, place); }
    Term running() { return equal(place(), 0); }
    /// Makes old values readable here.
    void recall(const Values& values);

private:
    void rewrite_ops(const Region& region) final;
    u32 stops_in(const Op& op);
    u32 stops_in(const Region& region);
    void prepare(const Region& region);
    void declare(const Values& values);
    Term resumes_in(u32 first, u32 count) { return place() - first < count; }
    void keep(const Values& destinations, const Values& values);
    void move_if(Term condition, const Values& sources, const Values& destinations);
    Term condition_of(const Op& op);
    void sequence(const Region& region, const Values& loop_results);
    void straight(std::span<const Op> ops);
    void branch(const Op& op);
    void loop(const Op& op);

    u32 place_;
    u32 next_stop_ = 1;
    std::unordered_map<const Op*, u32> inner_stops_;
    std::unordered_map<u32, u32> variables_;
    std::unordered_set<const Op*> computed_;
};

} // namespace cuberef::passes
