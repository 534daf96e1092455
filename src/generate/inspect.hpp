#pragma once

#include "generate/sample.hpp"

namespace cuberef::generate {

/// What the checker finds in a launch, or nothing if some unit loops far longer than any generated one.
/// It counts rounds, not seconds, so its answer is the same on every host. Throws what the launch throws.
std::optional<FindingKinds> inspect(const Sample& sample, std::string_view profile);

/// The last output after a launch on the interpreter.
RawBuffer last_output(const Sample& sample, std::string_view profile);

} // namespace cuberef::generate
