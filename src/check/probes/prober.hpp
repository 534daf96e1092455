#pragma once

#include "check/plan.hpp"
#include "check/sites.hpp"
#include "passes/rewriter.hpp"

/// The passes that put probes into a kernel. Each runs at its own stage of the pipeline.
namespace cuberef::check {

using namespace ir;

/// As written: a probe for each statement.
void probe_statements(Kernel& kernel, Sites& sites);
/// As written: barriers, variables without a value, and the faults of arithmetic, lanes and shuffles.
void probe_operations(Kernel& kernel, Sites& sites, const Plan& plan);
/// As written: barrier objects and asynchronous copies.
void probe_asynchrony(Kernel& kernel, Sites& sites, const Plan& plan);
/// Once every access is a load, a store or an atomic: stray indices, and what may race.
void probe_accesses(Kernel& kernel, Sites& sites, const Plan& plan, bool aliased);
/// On scalars: follows what is read from unwritten memory to its uses.
void track_origins(Kernel& kernel, Sites& sites, const Plan& plan);
/// On scalars: has odd lanes make each store and atomic before even ones.
void reorder_lanes(Kernel& kernel);

class Prober : public passes::Rewriter {
public:
    Prober(Kernel& kernel, Sites& sites);

protected:
    /// The number that a memory has in the kernel as written, unless a pass added it.
    std::optional<u32> as_written(u32 memory) const;
    Site site(Role role, const Op& op) const;

    Values probe(Site site, Values operands = {}, const Types& results = {});
    void probe_if(Term condition, Site site, const std::function<Values()>& operands);
    /// A u64 for each real scalar of the value.
    Values bits_of(Value value);
    /// Calls `visit` with each lane's number, as a constant.
    static void for_each_lane(Type type, const std::function<void(Value)>& visit);
    Term lane_of(Value value, Value lane);

    Sites& sites() const { return sites_; }

private:
    Sites& sites_;
    u32 parameters_;
};

} // namespace cuberef::check
