#pragma once

#include "generate/sample.hpp"

namespace cuberef::test {

using Bytes = std::vector<std::byte>;

/// The kernels that `evaluate` takes.
generate::Scope evaluated_scope();

/// The parameters after a launch of a kernel without races. It runs the IR as written, op by op, so no pass
/// and no engine has a part in the answer.
///
/// With `planes_take_turns`, each plane runs up to its next cube barrier before the next one starts, as the
/// order of atomics demands. Without it the cube is in lockstep, as barriers that only some units reach
/// demand.
std::vector<Bytes> evaluate(const generate::Sample& sample, bool planes_take_turns);

} // namespace cuberef::test
