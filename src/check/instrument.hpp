#pragma once

#include "check/plan.hpp"
#include "check/sites.hpp"
#include "passes/pipeline.hpp"

namespace cuberef::check {

/// Lowers a kernel with the plan's probes, which it lists in `sites`. They go in before any optimisation
/// and count as effects, so none can hide a fault. Only the interpreter runs the result.
passes::Lowered instrument(const ir::Kernel& kernel, const passes::Specialisation& specialisation,
                           const Plan& plan, Sites& sites);

} // namespace cuberef::check
