#pragma once

#include "diff/graders.hpp"

#include <cuberef/compare.hpp>

namespace cuberef::differ {

/// Those that this CPU can run, the fastest first.
std::vector<const Graders*> usable_graders();

Comparison compare_with(const Graders& graders, const Argument& expected, const Argument& actual,
                        const Tolerance& tolerance, std::vector<Mark>* marks);

/// Throws `InputError` for a negative bound or a NaN.
void check_tolerance(const Tolerance& tolerance);

/// The two values of one element, and their distance.
Mismatch mismatch_at(const Argument& expected, const Argument& actual, u64 index);

} // namespace cuberef::differ
