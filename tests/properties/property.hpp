#pragma once

#include "choices.hpp"

namespace cuberef::test {

/// Both run a property under RapidCheck, and fail the current test with its complaint about the smallest
/// case. CUBEREF_SEED and CUBEREF_CASES in the environment replace the fixed seed and `cases`.

/// A property that makes its own choices, which RapidCheck shrinks. It returns a complaint, or nothing.
void check_choices(int cases, const std::function<std::string(const Choices&)>& property);

struct Sample;
/// A property of generated kernels. One that throws `Unfit` has the kernel replaced.
void check_samples(int cases, const std::function<std::string(const Sample&)>& property);

} // namespace cuberef::test
