#pragma once

#include <cuberef/type.hpp>

namespace cuberef::bench {

/// How far a peer's float may be from ours, as a share of the largest finite magnitude in our buffer.
/// OpenCL lets math functions be several ULP off, fuses a * b + c, and orders plane sums as it likes.
inline constexpr double peer_tolerance = 1e-5;

/// Where two buffers of `element` first differ, in words; empty if they agree.
/// Integers must be equal, and so must the bits of floats if `tolerance` is 0.
std::string first_difference(Scalar element, std::string_view expected, std::string_view actual,
                             double tolerance);

} // namespace cuberef::bench
