#include "support/generated.hpp"

#include "runtime/execution.hpp"

#include <cuberef/compare.hpp>

namespace cuberef::harness {

Generated::Generated(std::span<const u8> input, const generate::Scope& scope)
    : sample_(generate::generate(generate::Choices::from_bytes(input), scope)),
      job_{Kernel(sample_.kernel), sample_.geometry.cubes, sample_.geometry.dim, sample_.inputs} {}

passes::Specialisation Generated::specialisation() const {
    return {.dim = job_.dim, .plane = sample_.geometry.plane};
}

Device Generated::device(Engine engine, bool specialises) const {
    return Device({.engine = engine,
                   .threads = 1,
                   .plane = sample_.geometry.plane,
                   .cache = false,
                   .specialise = specialises});
}

Job Generated::run_unoptimised(ir::Kernel kernel) const {
    static const runtime::Workers workers(1, false);
    const DeviceOptions options{.engine = Engine::Interp};
    runtime::Variant variant(passes::lower(std::move(kernel), specialisation(), {.optimise = false}));
    Job launched = job();
    const std::vector<Argument> arguments = launched.arguments();
    runtime::Bindings bindings(launched.kernel, arguments);
    LaunchReport report;
    runtime::Execution(options, workers, bindings, launched.cubes, report, {}).run(variant);
    return launched;
}

void Generated::require_same(const Job& expected, std::span<const Argument> actual,
                             std::string_view suspect) const {
    for (std::size_t i = 0; i < actual.size(); ++i)
        if (const std::optional<Mismatch> first = compare(expected.inputs[i], actual[i]).first)
            fail(fmt::format("{}: {}[{}] is {}, not {}", suspect, job_.kernel.parameters()[i].name,
                             first->index, first->actual, first->expected));
}

void Generated::fail(std::string_view complaint) const {
    harness::fail(complaint,
                  fmt::format("// With --plane {}\n{}", sample_.geometry.plane, generate::to_text(sample_)));
}

} // namespace cuberef::harness
