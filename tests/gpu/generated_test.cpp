#include "generate/generate.hpp"
#include "gpu/on_each_gpu.hpp"
#include "gpu/support.hpp"

namespace cuberef::test {
namespace {

class GpuGenerated : public OnEachGpu {};
CUBEREF_ON_EACH_GPU(GpuGenerated);

TEST_P(GpuGenerated, KernelsGiveTheReferencesBits) {
    generate::Scope scope;
    scope.ordered_atomics = false;
    scope.f64_functions = false;
    scope.remove("async");
    // A CPU's compiler takes ten times as long.
    const u64 count = gpu::driver_for(GetParam()).capabilities().is_cpu ? 12 : 200;
    for (u64 stream = 0; stream < count; ++stream) {
        const generate::Sample sample = generate::generate(generate::Choices::from_seed(2, stream), scope);
        SCOPED_TRACE(generate::to_text(sample));
        // A timeout gives every loop one more exit.
        const std::chrono::minutes timeout(stream % 2 * 10);
        expect_reference_bits(
            Job{Kernel(sample.kernel), sample.geometry.cubes, sample.geometry.dim, sample.inputs},
            {.plane = sample.geometry.plane, .timeout = timeout});
    }
}

} // namespace
} // namespace cuberef::test
