// The range of `version` keeps the example's fault out of reach, so the search never ends early.
#include <cuberef/fuzzing.hpp>

using namespace cuberef;

CUBEREF_FUZZ(InputFuzzer(Program::load("fuzz/example/unpack.cube")).range("version", 1, 3))
