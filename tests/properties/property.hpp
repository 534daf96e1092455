#pragma once

#include "geometry.hpp"

namespace cuberef::test {

/// CUBEREF_SEED and CUBEREF_CASES in the environment replace the fixed seed and the usual count.
u64 chosen_seed();
int chosen_cases(int usual);

/// Runs a property that makes its own choices and returns a complaint, or nothing. RapidCheck shrinks the
/// choices, and the current test fails with the complaint about the smallest case.
void check_choices(int cases, const std::function<std::string(const Choices&)>& property);

} // namespace cuberef::test
