#include "diff/job.hpp"

#include "check/marks.hpp"
#include "io/tensors.hpp"
#include "runtime/bindings.hpp"
#include "text/text.hpp"

#include <cuberef/layout/host_tensor.hpp>

#include <fmt/core.h>

namespace cuberef {
namespace {

std::span<const std::byte> bytes_of(const Argument& argument) {
    return {static_cast<const std::byte*>(argument.data()), argument.size() * size_of(argument.element())};
}

Argument as_buffer(const RawBuffer& input) {
    return Argument(input).with_metadata(input.metadata());
}

/// It keeps what the checker knows of which elements have been written.
RawBuffer duplicate(const Argument& original) {
    const RawBuffer buffer(original.element(), original.size());
    std::ranges::copy(bytes_of(original), buffer.bytes().begin());
    if (const runtime::BufferHistory* known = original.history()) {
        runtime::BufferHistory& history = *Argument(buffer).history();
        history.exposed = known->exposed.load();
        history.complete = known->complete.load();
        history.written = check::marks_from(*known, original.history_offset(), history.bytes);
    } else {
        buffer.mark_written();
    }
    return buffer;
}

bool is_same_memory(const Argument& a, const Argument& b) {
    return a.data() == b.data() && a.size() == b.size() && a.element() == b.element();
}

std::vector<RawBuffer> duplicate_all(std::span<const Argument> arguments) {
    std::vector<RawBuffer> copies;
    copies.reserve(arguments.size());
    for (const Argument& argument : arguments) {
        const auto first = static_cast<std::size_t>(
            std::ranges::find_if(arguments,
                                 [&](const Argument& other) { return is_same_memory(other, argument); }) -
            arguments.begin());
        const bool repeats = first < copies.size() && argument.size() > 0;
        copies.push_back((repeats ? copies[first] : duplicate(argument)).with_metadata(argument.metadata()));
    }
    return copies;
}

void refuse_overlaps(const Kernel& kernel, std::span<const Argument> arguments) {
    constexpr std::less<> before;
    const std::span<const Parameter> parameters = kernel.parameters();
    for (std::size_t i = 0; i < arguments.size(); ++i)
        for (std::size_t j = 0; j < i; ++j) {
            const std::span<const std::byte> a = bytes_of(arguments[i]), b = bytes_of(arguments[j]);
            if ((parameters[i].is_mutable || parameters[j].is_mutable) && !a.empty() && !b.empty() &&
                before(&a.front(), &b.back() + 1) && before(&b.front(), &a.back() + 1) &&
                !is_same_memory(arguments[i], arguments[j]))
                throw InputError(
                    fmt::format("error: kernel \"{}\": arguments `{}` and `{}` overlap in part, which "
                                "a copy of the launch cannot reproduce",
                                kernel.name(), parameters[j].name, parameters[i].name));
        }
}

Dim3 required(std::optional<Dim3> extents, std::string_view name, const Kernel& kernel) {
    if (!extents)
        throw InputError(fmt::format(
            "error: kernel \"{0}\" has no `{1}`; add `{1}(N)` to a launch block, or pass `--{1} N`",
            kernel.name(), name));
    return *extents;
}

} // namespace

namespace differ {

std::span<const std::byte> contents_of(const RawBuffer& buffer) {
    return bytes_of(buffer);
}

std::size_t first_alias(const Job& job, std::size_t i) {
    std::size_t first = 0;
    while (contents_of(job.inputs[first]).data() != contents_of(job.inputs[i]).data())
        ++first;
    return first;
}

std::vector<u64> strides_of(const RawBuffer& tensor) {
    std::vector<u64> strides(tensor.metadata()[dsl::rank_word]);
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        strides[axis] = tensor.metadata()[dsl::first_axis_word + 2 * axis + 1];
    return strides;
}

JobText::JobText(const Job& job)
    : job_(job), kernel_(text::print(job.kernel.ir())), printed_(text::parse_kernel(kernel_)) {
    const std::span<const Parameter> parameters = job.kernel.parameters();
    if (const auto map = std::ranges::find_if(parameters, &Parameter::is_tensor_map); map != parameters.end())
        throw InputError(fmt::format(
            "error: `{}` is a tensor map, whose description a job cannot write as text", map->name));
    for (std::size_t i = 0; i < job.inputs.size(); ++i)
        if (const std::size_t first = first_alias(job, i);
            first != i && (parameters[i].is_mutable || parameters[first].is_mutable))
            throw InputError(
                fmt::format("error: `{}` and `{}` share their memory, which a .cube file cannot say",
                            name(first), name(i)));
}

std::string JobText::with_values(const std::function<std::string(std::size_t)>& spell) const {
    text::Launch launch{job_.cubes, job_.dim};
    for (std::size_t i = 0; i < job_.inputs.size(); ++i) {
        text::LaunchValue value{.spelling = spell(i)};
        const bool is_tensor = printed_.parameters()[i].has_metadata;
        if (is_tensor) {
            value.shape = io::shape_of(job_.inputs[i]);
            value.strides = strides_of(job_.inputs[i]);
        }
        launch.values.emplace_back(std::move(value));
        if (is_tensor) launch.values.emplace_back();
    }
    return kernel_ + text::print(launch, printed_.ir());
}

std::string JobText::listed(std::size_t parameter) const {
    constexpr std::size_t line_width = 100;
    const RawBuffer& input = job_.inputs[parameter];
    const std::span<const std::byte> bytes = contents_of(input);
    if (!printed_.parameters()[parameter].is_buffer) return text::spell_scalar(input.element(), bytes.data());
    const auto all_are = [&](std::byte value) {
        return std::ranges::count(bytes, value) == std::ssize(bytes);
    };
    if (all_are(std::byte{0})) return fmt::format("zeros({})", input.size());
    if (all_are(std::byte{0xFF}) && !Argument(input).history()->complete)
        return fmt::format("uninit({})", input.size());
    std::string list = "[";
    for (std::size_t at = 0, line_start = 0; at < bytes.size(); at += size_of(input.element())) {
        if (list.size() - line_start > line_width) {
            line_start = list.size();
            list += ",\n        ";
        } else if (at > 0) {
            list += ", ";
        }
        list += text::spell_scalar(input.element(), &bytes[at]);
    }
    return list + "]";
}

} // namespace differ

Job Job::from(const Program& program) {
    const Dim3 dim = required(program.dim(), "dim", program.kernel());
    std::vector<RawBuffer> inputs = program.make_inputs();
    const Dim3 cubes = required(program.cubes(inputs), "cubes", program.kernel());
    return {program.kernel(), cubes, dim, std::move(inputs)};
}

Job Job::from(Kernel kernel, Dim3 cubes, Dim3 dim, std::span<const Argument> arguments) {
    [[maybe_unused]] const runtime::Bindings checked(kernel, arguments);
    refuse_overlaps(kernel, arguments);
    return {std::move(kernel), cubes, dim, duplicate_all(arguments)};
}

Job Job::copy() const {
    std::vector<Argument> buffers;
    buffers.reserve(inputs.size());
    for (const RawBuffer& input : inputs)
        buffers.push_back(as_buffer(input));
    return {kernel, cubes, dim, duplicate_all(buffers), patience};
}

std::vector<Argument> Job::arguments() const {
    std::vector<Argument> list;
    list.reserve(inputs.size());
    for (const RawBuffer& input : inputs) {
        const bool is_scalar =
            list.size() < kernel.parameters().size() && !kernel.parameters()[list.size()].is_buffer;
        list.push_back(is_scalar && input.size() == 1
                           ? Argument::scalar(input.element(), bytes_of(input).data())
                           : as_buffer(input));
    }
    return list;
}

LaunchReport Job::launch_on(const Device& device) const {
    const std::vector<Argument> list = arguments();
    return device.launch(kernel, cubes, dim, std::span(list));
}

std::string Job::text() const {
    const differ::JobText printed(*this);
    return printed.with_values([&](std::size_t parameter) { return printed.listed(parameter); });
}

} // namespace cuberef
