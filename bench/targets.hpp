#pragma once

namespace cuberef::bench {

/// Measures and prints the targets other than the kernels' own speed: latencies, `auto`, scaling and memory.
void report_targets();

} // namespace cuberef::bench
