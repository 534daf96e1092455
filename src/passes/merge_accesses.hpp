#pragma once

#include "passes/pipeline.hpp"

/// Where each unit reads a row or a record of its own, one access at a time is a gather. Several at a time
/// are a load for each unit and a transposition.
namespace cuberef::passes {

/// Unrolls the loops that move along such rows, by as much as `merge_accesses` can use.
void unroll_rows(Lowered& lowered);
/// Joins a unit's unguarded accesses to neighbouring elements into one of a line, with `Op::index_bytes` set.
/// Only the JIT takes those.
void merge_accesses(Lowered& lowered);

} // namespace cuberef::passes
