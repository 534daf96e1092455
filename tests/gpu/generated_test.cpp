#include "generate/generate.hpp"
#include "gpu/on_each_gpu.hpp"

namespace cuberef::test {
namespace {

class GpuGenerated : public OnEachGpu {};
CUBEREF_ON_EACH_GPU(GpuGenerated);

TEST_P(GpuGenerated, KernelsGiveTheReferencesBits) {
    generate::Scope scope;
    scope.ordered_atomics = false;
    scope.f64_functions = false;
    for (u64 stream = 0; stream < 4; ++stream) {
        const generate::Sample sample = generate::generate(generate::Choices::from_seed(2, stream), scope);
        SCOPED_TRACE(generate::to_text(sample));
        expect_reference_bits(
            Job{Kernel(sample.kernel), sample.geometry.cubes, sample.geometry.dim, sample.inputs},
            {.plane = sample.geometry.plane});
    }
}

} // namespace
} // namespace cuberef::test
