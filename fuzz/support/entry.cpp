#include "support/harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    cuberef::harness::run({data, size});
    return 0;
}
