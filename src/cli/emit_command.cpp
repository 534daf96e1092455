#include "cli/flags.hpp"
#include "cli/json.hpp"
#include "text/text.hpp"

#include <cuberef/device.hpp>

#include <fmt/core.h>

namespace cuberef::cli {
namespace {

Listing parse_form(Text name) {
    if (name == "cuda") return Listing::Cuda;
    if (name == "opencl") return Listing::OpenCl;
    if (name == "ir") return Listing::Lowered;
    if (name == "llvm") return Listing::Llvm;
    if (name != "asm") refuse("--to", "ir, llvm, asm, cuda or opencl", name);
    return Listing::Assembly;
}

class Emit final : public Command {
public:
    std::string name() const override { return "emit"; }
    std::string help() const override { return "Print a kernel in another form"; }

    Flags flags() override {
        return request_.flags({{"--to", "FORM", "ir, llvm, asm, cuda or opencl",
                                [this](Text v) { form_ = parse_form(v); }, true},
                               {"--lowered", "", "With --to ir: the kernel after all passes",
                                [this](Text) { lowered_ = true; }}});
    }

    Answer answer(bool json) override { return text_answer(listing(), json); }

private:
    std::string listing() const {
        if (lowered_ && form_ != Listing::Lowered) throw InputError("error: --lowered goes with --to ir");
        const Program program = request_.load();
        const Device device(request_.device);
        if (form_ == Listing::Lowered && !lowered_)
            return text::print(program.kernel().ir()) + program.launch_block();

        const Dim3 dim = request_.dim_of(program);
        if (const std::optional<Dim3> cubes = program.cubes();
            cubes && request_.device.specialise && (form_ == Listing::Llvm || form_ == Listing::Assembly)) {
            const std::vector<RawBuffer> inputs = program.make_inputs();
            return device.listing(program.kernel(), dim, form_, *cubes, program.arguments(inputs));
        }
        if (!lowered_) return device.listing(program.kernel(), dim, form_);
        return fmt::format("// Lowered for --dim {},{},{} and --plane {}: run it with the same.\n", dim.x,
                           dim.y, dim.z, device.options().plane) +
               device.listing(program.kernel(), dim, form_) + program.launch_block();
    }

    LaunchRequest request_;
    Listing form_ = Listing::Lowered;
    bool lowered_ = false;
};

} // namespace

std::unique_ptr<Command> emit_command() {
    return std::make_unique<Emit>();
}

} // namespace cuberef::cli
