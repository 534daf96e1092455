// What each pass leaves is valid, and computes what the unoptimised kernel does.
#include "ir/verify.hpp"
#include "support/generated.hpp"

namespace cuberef::harness {
namespace {

struct Step {
    std::string pass;
    ir::Kernel kernel;
};

/// An input checks this many passes besides the whole pipeline, since each costs a compilation.
constexpr std::size_t checked_at_once = 2;

} // namespace

void run(std::span<const u8> input) {
    if (input.size() < checked_at_once) return;
    const Generated generated(input.subspan(checked_at_once), {});
    const Job expected = generated.run_unoptimised(generated.kernel());

    std::vector<Step> steps;
    const auto keep = [&](std::string_view pass, const ir::Kernel& kernel) {
        try {
            ir::verify(kernel);
        } catch (const Error& error) {
            generated.fail(fmt::format("after {}: {}", pass, error.what()));
        }
        steps.push_back({std::string(pass), kernel});
    };
    ir::verify_core(passes::lower(generated.kernel(), generated.specialisation(), {.observe = keep}).kernel);

    const auto check = [&](std::size_t step) {
        // A log that a pass has added is bound only by a launch that has run that pass itself.
        if (std::ranges::count_if(steps[step].kernel.memories, &ir::Memory::is_parameter) >
            std::ssize(expected.inputs))
            return;
        generated.require_same(expected, generated.run_unoptimised(steps[step].kernel).arguments(),
                               fmt::format("after pass {}, {}", step + 1, steps[step].pass));
    };
    for (const u8 choice : input.first(checked_at_once))
        check(choice % steps.size());

    const Job optimised = generated.job();
    optimised.launch_on(generated.device(Engine::Interp));
    if (std::ranges::equal(expected.inputs, optimised.inputs, [](const RawBuffer& a, const RawBuffer& b) {
            return std::ranges::equal(a.bytes(), b.bytes());
        }))
        return;
    // To name the first pass that is wrong.
    for (std::size_t step = 0; step < steps.size(); ++step)
        check(step);
    generated.require_same(expected, optimised.arguments(), "the whole pipeline");
}

} // namespace cuberef::harness
