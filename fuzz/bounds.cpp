// On kernels full of stray indices, both engines do what explicit tests of each index would, and touch
// nothing beside a buffer. The sanitizer cannot see into compiled code, so each buffer lies against a
// forbidden page.
#include "support/explicit_guards.hpp"
#include "support/fenced.hpp"
#include "support/generated.hpp"

#include <deque>

namespace cuberef::harness {
namespace {

void check(const Generated& generated, const Job& expected, Engine engine, bool against_end,
           bool specialises) {
    const Job job = generated.job();
    std::deque<test::Fenced> copies;
    std::vector<Argument> arguments = job.arguments();
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!arguments[i].is_buffer()) continue;
        const bool writable = job.kernel.parameters()[i].is_mutable;
        const std::byte* data =
            copies.emplace_back(job.inputs[i].bytes(), against_end, writable).bytes().data();
        arguments[i] = Argument(arguments[i].element(), data, arguments[i].size(), writable)
                           .with_metadata(job.inputs[i].metadata());
    }
    generated.device(engine, specialises)
        .launch(job.kernel, job.cubes, job.dim, std::span<const Argument>(arguments));
    const std::string suspect = engine == Engine::Jit ? "the JIT" : "the interpreter";
    if (!std::ranges::all_of(copies, &test::Fenced::rest_is_intact))
        generated.fail(suspect + " wrote beside a buffer");
    generated.require_same(expected, arguments, suspect);
}

} // namespace

void run(std::span<const u8> input) {
    generate::Scope scope;
    scope.stray_rarity = 2;
    const Generated generated(input, scope);
    const Job expected = generated.run_unoptimised(with_explicit_guards(generated.kernel()));
    for (const Engine engine : {Engine::Interp, Engine::Jit})
        for (const bool against_end : {true, false})
            check(generated, expected, engine, against_end, input.size() % 2 == 0);
}

} // namespace cuberef::harness
