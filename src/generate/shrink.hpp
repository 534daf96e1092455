#pragma once

#include "generate/sample.hpp"

namespace cuberef::generate {

enum class Trial : u8 { Fails, Passes, GiveUp };

/// The smallest sample found for which `test` still says `Fails`, as it does for `sample`. It ends, and has
/// no kind of finding that `sample` lacks. The same answers give the same result.
Sample shrink(Sample sample, const std::function<Trial(const Sample&)>& test, const Scope& scope = {});

} // namespace cuberef::generate
