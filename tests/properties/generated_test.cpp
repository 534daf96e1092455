// Generated kernels against a naive evaluator.
#include "property.hpp"
#include "sample.hpp"
#include "sandbox.hpp"
#include "support/engines.hpp"

#include <fmt/core.h>

namespace cuberef::test {
namespace {

Program parse(const Sample& sample) {
    const std::string text = to_text(sample, false);
    try {
        return Program::parse(text);
    } catch (const InputError& error) {
        if (sample.shrunk) throw Unfit(error.what());
        throw std::runtime_error(error.what() + ("\n" + text));
    }
}

std::vector<u64> elements(Scalar type, std::span<const std::byte> bytes) {
    std::vector<u64> values(bytes.size() / size_of(type));
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = bits_at(bytes, size_of(type), i);
    return values;
}

std::string compare_with_evaluator(const Sample& sample, Engine engine) {
    const Program program = parse(sample);
    const auto parameters = program.kernel().parameters();
    std::vector<RawBuffer> inputs = program.make_inputs();
    if (sample.variant.ballast != Variant::None) inputs.resize(inputs.size() - 2);
    Contents before;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        before[parameters[i].name] = elements(inputs[i].element(), inputs[i].bytes());
    const Contents after = evaluate(sample, before);

    const Judge judge = [&](auto buffers) -> std::string {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (!parameters[i].is_mutable) continue;
            const std::vector<u64> actual = elements(inputs[i].element(), buffers[i]);
            const auto [got, wanted] = std::ranges::mismatch(actual, after.at(parameters[i].name));
            if (got != actual.end())
                return fmt::format("{}[{}] is {:#x}, not {:#x}", parameters[i].name, got - actual.begin(),
                                   *got, *wanted);
        }
        return {};
    };
    const std::string complaint =
        launch_in_sandbox(program, inputs, sample.geometry, sample.variant, {.engine = engine}, judge);
    return complaint.empty()
               ? ""
               : fmt::format("// {}: {}\n{}", engine_name(engine), complaint, to_text(sample, true));
}

class Generated : public OnEachEngine {};

TEST_P(Generated, KernelsMatchTheEvaluator) {
    check_samples(GetParam() == Engine::Jit ? 150 : 400,
                  [](const Sample& sample) { return compare_with_evaluator(sample, GetParam()); });
}

CUBEREF_ON_EACH_ENGINE(Generated);

} // namespace
} // namespace cuberef::test
