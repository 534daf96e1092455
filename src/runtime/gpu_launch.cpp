#include "runtime/gpu_launch.hpp"

#include "ir/diagnostic.hpp"
#include "runtime/execution.hpp"
#include "runtime/failure_log.hpp"
#include "runtime/message_log.hpp"

namespace cuberef::runtime {

LaunchReport launch_on_gpu(KernelState& kernel, const passes::Specialisation& specialisation,
                           const DeviceOptions& options, Bindings& bindings, Dim3 cubes, bool runs,
                           const std::stop_token& cancel) {
    LaunchReport report{.engine = options.engine};
    const gpu::Program& program = kernel.gpu_programs().get(kernel.ir(), specialisation, options,
                                                            cancel.stop_possible(), report.compile_time);
    program.check(cubes);
    if (!runs) return report;
    const passes::Lowered& logs = program.source().logs;
    std::optional<MessageLog> messages;
    if (!logs.messages.sites.empty())
        bindings.add(logs.messages.parameter, messages.emplace(logs.messages).binding());
    std::optional<FailureLog> failures;
    if (const std::optional<u32> parameter = logs.failures.parameter)
        bindings.add(*parameter, failures.emplace(logs).binding());
    if (!program.launch(bindings.data(), cubes, options.timeout, cancel))
        throw LaunchError(
            ir::diagnostic(kernel.ir(), kernel.ir().location, why_stopped(options.timeout, cancel)));
    if (failures) failures->check(bindings.data());
    if (messages) messages->add_to(report);
    return report;
}

} // namespace cuberef::runtime
