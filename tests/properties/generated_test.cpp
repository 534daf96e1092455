// Generated kernels against a naive evaluator.
#include "evaluator.hpp"
#include "generate/generate.hpp"
#include "generate/inspect.hpp"
#include "generate/shrink.hpp"
#include "property.hpp"
#include "sandbox.hpp"
#include "support/engines.hpp"

#include <fmt/core.h>

namespace cuberef::test {
namespace {

using generate::Sample;

Kernel with_ballast(const Sample& sample, Variant variant) {
    ir::Kernel kernel = sample.kernel;
    if (variant.ballast == Variant::None) return Kernel(std::move(kernel));
    const auto first = static_cast<u32>(sample.inputs.size());
    kernel.memories.insert(kernel.memories.begin() + first,
                           {{.name = "ballast", .element = Scalar::U8, .writable = true},
                            {.name = "twin", .element = Scalar::U8}});
    walk(kernel.body, [&](ir::Op& op) {
        generate::map_memories(op, [&](u32 memory) { return memory < first ? memory : memory + 2; });
    });
    return Kernel(std::move(kernel));
}

class Generated : public OnEachEngine {
protected:
    static std::string complaint_about(const Sample& sample, Variant variant, bool planes_take_turns) {
        const std::vector<Bytes> expected = evaluate(sample, planes_take_turns);
        const Judge judge = [&](auto buffers) -> std::string {
            for (std::size_t i = 0; i < expected.size(); ++i) {
                const std::size_t width = size_of(sample.inputs[i].element());
                const std::size_t at =
                    std::ranges::mismatch(buffers[i], expected[i]).in2 - expected[i].begin();
                if (at < expected[i].size())
                    return fmt::format("{}[{}] is {:#x}, not {:#x}", sample.kernel.memories[i].name,
                                       at / width, bits_at(buffers[i], width, at / width),
                                       bits_at(expected[i], width, at / width));
            }
            return {};
        };
        return launch_in_sandbox(
            with_ballast(sample, variant), sample.inputs, sample.geometry, variant,
            {.engine = GetParam(), .cache = false, .specialise = sample.geometry.units() % 4 != 0}, judge);
    }

    static bool has_race(const Sample& sample) {
        return generate::inspect(sample, "default")
            .value_or(~0ULL)[static_cast<std::size_t>(FindingKind::Race)];
    }

    static void check(int cases, const generate::Scope& scope) {
        for (int number = 0; number < chosen_cases(GetParam() == Engine::Jit ? cases / 4 : cases); ++number) {
            const Choices choose = Choices::from_seed(chosen_seed(), number);
            const Sample sample = generate::generate(choose, scope);
            const Variant variant = Variant::choose(choose);
            const auto complaint = [&](const Sample& tried) {
                return complaint_about(tried, variant, scope.ordered_atomics);
            };
            if ((scope.unspecified && has_race(sample)) || complaint(sample).empty()) continue;
            const Sample small = shrink(sample, [&](const Sample& tried) {
                return complaint(tried).empty() ? generate::Trial::Passes : generate::Trial::Fails;
            });
            FAIL() << fmt::format("CUBEREF_SEED={}, case {}, plane width {}, {} bytes of ballast: {}\n{}",
                                  chosen_seed(), number, small.geometry.plane, variant.ballast_bytes(),
                                  complaint(small), to_text(small));
        }
    }
};

TEST_P(Generated, KernelsMatchTheEvaluator) {
    check(400, evaluated_scope());
}

TEST_P(Generated, SoDoThoseThatOnlyCuberefDefines) {
    generate::Scope scope = evaluated_scope();
    scope.unspecified = true;
    scope.ordered_atomics = false;
    check(200, scope);
}

CUBEREF_ON_EACH_ENGINE(Generated);

} // namespace
} // namespace cuberef::test
