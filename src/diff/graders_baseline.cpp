#include "diff/graders-inl.hpp"

namespace cuberef::differ {

constinit const Graders baseline_graders = VectorGraders<xsimd::default_arch>::table();

} // namespace cuberef::differ
