// Finds the fault in unpack.cube. From the top of the source tree: ./dev libfuzzer fuzz/example/unpack.cpp
#include <cuberef/fuzzing.hpp>

using namespace cuberef;

CUBEREF_FUZZ(InputFuzzer(Program::load("fuzz/example/unpack.cube")).range("version", 1, 5))
