#include "check/instrument.hpp"

#include "check/probes/prober.hpp"

#include <algorithm>

namespace cuberef::check {

passes::Lowered instrument(const ir::Kernel& kernel, const passes::Specialisation& specialisation,
                           const Plan& plan, Sites& sites) {
    sites.parameters = std::ranges::count_if(kernel.memories, &Memory::is_parameter);
    sites.arrays = kernel.memories.size() - sites.parameters;
    const auto add_probes = [&](passes::Stage stage, ir::Kernel& staged) {
        switch (stage) {
        case passes::Stage::AsWritten:
            if (plan.traces) probe_statements(staged, sites);
            probe_asynchrony(staged, sites, plan);
            return probe_operations(staged, sites, plan);
        case passes::Stage::PlainAccesses: return probe_accesses(staged, sites, plan, specialisation.aliased);
        case passes::Stage::Scalars:
            if (!plan.for_ledger) track_origins(staged, sites, plan);
            if (plan.reorders) reorder_lanes(staged);
        }
    };
    return passes::lower(kernel, specialisation,
                         {.instrument = add_probes, .planes_take_turns = plan.reorders});
}

} // namespace cuberef::check
