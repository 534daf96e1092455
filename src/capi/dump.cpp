#include "capi/dump.hpp"

#include "capi/options.hpp"
#include "io/files.hpp"
#include "io/npy.hpp"
#include "runtime/bindings.hpp"
#include "text/literal.hpp"

#include <cuberef/layout/host_tensor.hpp>

#include <fmt/format.h>

namespace cuberef::capi {
namespace {

/// The author's own text without its launch block, so that findings have the same lines in a replay.
std::string kernel_text(const ir::Source& source) {
    text::Tokens tokens(source);
    for (int depth = 0;;) {
        const std::string_view token = tokens.next().text;
        if (token == "{") ++depth;
        if (token == "}" && --depth == 0) return {source.text->data(), token.data() + 1};
    }
}

std::span<const std::byte> bytes_of(const Argument& argument) {
    return {static_cast<const std::byte*>(argument.data()), argument.size() * size_of(argument.element())};
}

std::string axes_text(std::span<const u64> metadata) {
    if (metadata.empty()) return "";
    std::vector<u64> shape, strides;
    for (u64 axis = 0; axis < metadata[dsl::rank_word]; ++axis) {
        shape.push_back(metadata[dsl::first_axis_word + 2 * axis]);
        strides.push_back(metadata[dsl::first_axis_word + 2 * axis + 1]);
    }
    if (shape.empty()) return " shape()";
    return fmt::format(" shape({}) strides({})", fmt::join(shape, ", "), fmt::join(strides, ", "));
}

} // namespace

void dump(const DeviceOptions& options, const Program& program, Dim3 cubes, Dim3 dim,
          std::span<const Argument> arguments, const cuberef_details* details,
          const std::filesystem::path& folder) {
    const Kernel& kernel = program.kernel();
    std::string text = kernel_text(kernel.ir().sources.front());
    text += fmt::format("\n\n// Launched with --profile {} --plane {} --bounds {}\n", options.profile,
                        options.plane, bounds_name(options.bounds));
    if (runtime::Bindings(kernel, arguments).aliased())
        text += "// Its buffers overlapped. Here each has a copy, so a replay may differ.\n";
    text += fmt::format("launch cubes({}, {}, {}) dim({}, {}, {}) {{\n", cubes.x, cubes.y, cubes.z, dim.x,
                        dim.y, dim.z);

    io::StagedFiles files(folder);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Argument& argument = arguments[i];
        const std::string& name = kernel.parameters()[i].name;
        if (argument.is_buffer()) {
            files.write(name + ".npy", io::npy_header(argument.element(), {argument.size()}),
                        bytes_of(argument));
            std::string layout = axes_text(argument.metadata());
            // On a line of its own, so that a comment at its end hides nothing.
            if (kernel.parameters()[i].is_tensor_map)
                layout += fmt::format("\n        {}\n    ", details[i].tensor_map);
            text += fmt::format("    {0} = \"{0}.npy\"{1};\n", name, layout);
        } else {
            text += fmt::format("    {} = {};\n", name,
                                text::spell_scalar(argument.element(), bytes_of(argument).data()));
        }
    }
    files.write(kernel.name() + ".cube", text + "}\n", {});
    files.commit();
}

} // namespace cuberef::capi
