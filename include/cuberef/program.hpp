#pragma once

#include <cuberef/buffer.hpp>
#include <cuberef/kernel.hpp>

#include <filesystem>
#include <vector>

namespace cuberef {

/// A `.cube` file: a kernel, and how its `launch` block says to run it.
class Program {
public:
    /// Both throw `InputError`, with the place and the cause.
    static Program load(const std::filesystem::path& file);
    /// `path` names the text in messages, and its folder is where `.npy` files are looked for.
    static Program parse(std::string text, const std::filesystem::path& path = "<text>");

    const Kernel& kernel() const;
    /// Empty without a launch block.
    std::optional<Dim3> cubes() const;
    /// The same, or what `inputs` hold now if the launch block names a buffer of cube counts.
    std::optional<Dim3> cubes(const std::vector<RawBuffer>& inputs) const;
    bool counts_cubes_in_buffer() const;
    std::optional<Dim3> dim() const;

    void set_cubes(Dim3 cubes);
    void set_dim(Dim3 dim);
    /// Replaces one argument. `value` is spelled as in a launch block, but a path needs no quotes and is
    /// relative to the working directory.
    void set_argument(std::string_view name, std::string_view value);

    /// The launch block as it now stands, with absolute paths, so that it means the same in any folder.
    std::string launch_block() const;

    /// New memory for each parameter, in order; a scalar's holds one element.
    /// Throws `InputError` for a missing value or a bad `.npy` file, and `LaunchError` without memory.
    std::vector<RawBuffer> make_inputs() const;
    /// What `Device::launch` takes for those inputs, which must outlive the result.
    std::vector<Argument> arguments(const std::vector<RawBuffer>& inputs) const;

private:
    struct Contents;
    Program() = default;
    /// Copies of a program share their contents until one changes.
    Contents& edit();

    std::shared_ptr<const Contents> contents_;
};

} // namespace cuberef
