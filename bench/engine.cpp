#include "contender.hpp"

#include <cuberef/device.hpp>

#include <fmt/core.h>

namespace cuberef::bench {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

class OwnEngine final : public Contender {
public:
    explicit OwnEngine(DeviceOptions options) : device_(std::move(options)) {}

    std::string version() const override {
        return fmt::format("cuberef, {} threads", device_.options().threads);
    }

    std::vector<std::filesystem::path> sources(const std::filesystem::path& cube_file) const override {
        return {cube_file};
    }

    Entry start(const std::filesystem::path& source, const Workload& workload, Outputs& outputs) override {
        // Parsed afresh, so that no engine's compile time gains from work done for another.
        const Program program = Program::load(source);
        std::vector<RawBuffer> buffers;
        for (const RawBuffer& input : workload.inputs)
            std::ranges::copy(input.bytes(),
                              buffers.emplace_back(input.element(), input.size()).bytes().begin());
        std::ranges::for_each(buffers, &RawBuffer::mark_written);
        const std::vector<Argument> arguments = program.arguments(buffers);

        const Milliseconds compile_time =
            device_.prepare(program.kernel(), workload.cubes, workload.dim, arguments).compile_time;
        // The arguments are views, which the captured buffers keep valid.
        const auto launch = [this, program, buffers, arguments, cubes = workload.cubes, dim = workload.dim] {
            const auto begin = std::chrono::steady_clock::now();
            const LaunchReport report =
                device_.launch(program.kernel(), cubes, dim, std::span<const Argument>(arguments));
            if (!report.findings.empty()) throw std::runtime_error(report.findings[0].diagnostic);
            return Milliseconds(std::chrono::steady_clock::now() - begin).count();
        };
        launch();
        for (std::size_t i = 0; i < buffers.size(); ++i)
            if (program.kernel().parameters()[i].is_mutable)
                outputs.emplace_back(reinterpret_cast<const char*>(buffers[i].bytes().data()),
                                     buffers[i].bytes().size());
        return {source.filename(), compile_time.count(), launch};
    }

private:
    Device device_;
};

} // namespace

std::unique_ptr<Contender> make_engine(const std::string& name) {
    return std::make_unique<OwnEngine>(DeviceOptions{
        .engine = name == "jit" ? Engine::Jit : Engine::Interp, .cache = false, .check = name == "check"});
}

} // namespace cuberef::bench
