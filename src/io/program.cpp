#include <cuberef/program.hpp>

#include "io/files.hpp"
#include "io/tensors.hpp"
#include "io/values.hpp"
#include "ir/diagnostic.hpp"
#include "ir/tensor.hpp"
#include "text/file.hpp"

#include <cuberef/device.hpp>

#include <fmt/core.h>

namespace cuberef {
namespace {

constexpr std::size_t largest_source = std::size_t{64} << 20;

void resolve_path(text::LaunchValue& value, const std::filesystem::path& folder) {
    if (value.kind == text::LaunchValue::Kind::File)
        value.path = std::filesystem::absolute(folder / value.path).string();
}

} // namespace

struct Program::Contents {
    Kernel kernel;
    text::Launch launch;
};

Program Program::load(const std::filesystem::path& file) {
    std::string text = io::InputFile(file).read_text(largest_source + 1);
    if (text.size() > largest_source)
        throw InputError(fmt::format("error: {} is over the limit of {} MiB for a source", file.string(),
                                     largest_source >> 20));
    return parse(std::move(text), file);
}

Program Program::parse(std::string text, const std::filesystem::path& path) {
    text::File file = text::parse_file(std::move(text), path.string());
    for (std::optional<text::LaunchValue>& value : file.launch.values)
        if (value) resolve_path(*value, path.parent_path());
    Program program;
    program.contents_ =
        std::make_shared<Contents>(Contents{Kernel(std::move(file.kernel)), std::move(file.launch)});
    return program;
}

Program::Contents& Program::edit() {
    const auto copy = std::make_shared<Contents>(*contents_);
    contents_ = copy;
    return *copy;
}

const Kernel& Program::kernel() const {
    return contents_->kernel;
}

std::optional<Dim3> Program::cubes() const {
    return contents_->launch.cubes;
}

std::optional<Dim3> Program::cubes(const std::vector<RawBuffer>& inputs) const {
    const std::string& name = contents_->launch.cubes_buffer;
    if (name.empty()) return cubes();
    const std::span<const Parameter> parameters = kernel().parameters();
    return cubes_from(
        arguments(inputs)[std::ranges::find(parameters, name, &Parameter::name) - parameters.begin()]);
}

bool Program::counts_cubes_in_buffer() const {
    return !contents_->launch.cubes_buffer.empty();
}

std::optional<Dim3> Program::dim() const {
    return contents_->launch.dim;
}

void Program::set_cubes(Dim3 cubes) {
    text::Launch& launch = edit().launch;
    launch.cubes = cubes;
    launch.cubes_buffer.clear();
}

void Program::set_dim(Dim3 dim) {
    edit().launch.dim = dim;
}

void Program::set_argument(std::string_view name, std::string_view value) {
    const ir::Kernel& written = kernel().ir();
    const std::optional<std::size_t> i = text::find_parameter(written, name);
    if (!i) throw InputError("error: " + text::no_such_parameter(written, name));
    text::LaunchValue parsed = text::parse_value(value, written, *i, fmt::format("<argument {}>", name));
    resolve_path(parsed, {});
    edit().launch.values[*i] = std::move(parsed);
}

std::string Program::launch_block() const {
    return text::print(contents_->launch, kernel().ir());
}

std::vector<RawBuffer> Program::make_inputs() const {
    const ir::Kernel& written = kernel().ir();
    // First, so that a missing value does not wait for the large ones before it.
    std::vector<const text::LaunchValue*> values;
    for (std::size_t i = 0; i < contents_->launch.values.size(); ++i) {
        if (ir::is_metadata(written, i)) continue;
        const std::optional<text::LaunchValue>& value = contents_->launch.values[i];
        const ir::Memory& parameter = written.memories[i];
        if (!value)
            ir::reject(
                written, parameter.location,
                fmt::format("`{0}` has no value; give it one in the launch block, or with `--arg {0}=VALUE`",
                            parameter.name));
        values.push_back(&*value);
    }

    std::vector<RawBuffer> inputs;
    for (const text::LaunchValue* value : values) {
        const Parameter& parameter = kernel().parameters()[inputs.size()];
        const auto make = parameter.has_metadata ? io::make_tensor : io::make_buffer;
        try {
            inputs.push_back(make(*value, parameter.type.scalar, parameter.name));
        } catch (const InputError& error) {
            throw InputError(fmt::format("{} (argument `{}`)", error.what(), parameter.name));
        } catch (const LaunchError& error) {
            throw LaunchError(fmt::format("{} (argument `{}`)", error.what(), parameter.name));
        }
    }
    return inputs;
}

std::vector<Argument> Program::arguments(const std::vector<RawBuffer>& inputs) const {
    const std::span<const Parameter> parameters = kernel().parameters();
    if (inputs.size() != parameters.size())
        throw InputError(fmt::format("error: kernel \"{}\" takes {} inputs, not {}", kernel().name(),
                                     parameters.size(), inputs.size()));
    std::vector<Argument> arguments;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const RawBuffer& input = inputs[i];
        // Anything else for a scalar goes on as a buffer, which the launch refuses.
        const bool by_value = !parameters[i].is_buffer && input.size() == 1;
        arguments.push_back(by_value ? Argument::scalar(input.element(), input.bytes().data())
                                     : Argument(input).with_metadata(input.metadata()));
    }
    return arguments;
}

} // namespace cuberef
