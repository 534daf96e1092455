// The interpreter and the JIT give the same bits.
#include "support/generated.hpp"

namespace cuberef::harness {

void run(std::span<const u8> input) {
    const Generated generated(input, {});
    const Job interpreted = generated.job();
    // A kernel of its own, which does not have the interpreter's code yet.
    Job compiled = generated.job();
    compiled.kernel = Kernel(generated.kernel());
    interpreted.launch_on(generated.device(Engine::Interp, false));
    compiled.launch_on(generated.device(Engine::Jit, input.size() % 4 != 0));
    generated.require_same(interpreted, compiled.arguments(), "the JIT");
}

} // namespace cuberef::harness
