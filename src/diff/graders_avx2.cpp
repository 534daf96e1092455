// The build compiles this file alone for AVX2, which already outruns the memory.
#ifdef __x86_64__

#include "diff/graders-inl.hpp"

namespace cuberef::differ {

constinit const Graders avx2_graders = VectorGraders<xsimd::avx2>::table();

} // namespace cuberef::differ

#endif
